#pragma OPENCL FP_CONTRACT OFF

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void loop_k0(
    global float* restrict c_b0_data,
    long c_b0_origin,
    global const float* restrict a_b1_data,
    long a_b1_origin,
    global const float* restrict b_b2_data,
    long b_b2_origin,
    int n_0,
    int i_start_112,
    int i_trips_113,
    int axis_start_117,
    int axis_trips_118,
    int axis_tiles_119,
    uint axis_factor_120,
    uint axis_shift_121)
{
    global float* c_b0 = (global float*)((global uchar*)c_b0_data - c_b0_origin);
    global const float* a_b1 = (global const float*)((global const uchar*)a_b1_data - a_b1_origin);
    global const float* b_b2 = (global const float*)((global const uchar*)b_b2_data - b_b2_origin);
    int item_124 = (int)get_local_id(0);
    int t125 = (int)get_group_id(0);
    int t132 = (int)(((ulong)(uint)t125 * (ulong)axis_factor_120) >> (ulong)axis_shift_121);
    int t139 = ((t125 - (t132 * axis_tiles_119)) * 256) + (int)(uint)item_124;
    // line 3
    if (((uint)t132 < (uint)i_trips_113) & ((uint)t139 < (uint)axis_trips_118)) {
        int i_156 = i_start_112 + t132;
        int t157 = axis_start_117 + t139;
        int t159 = (i_156 * n_0) + t157;
        int t160 = i_156 * n_0;
        float c1 = c_b0[t159];
        int t162 = n_0 / 8;
        for (int t163 = 0; t163 < t162; t163++) {
            int t164 = t163 * 8;
            float4 t169 = (*(global const float4*)(a_b1 + (t160 + t164)));
            float t171 = t169.s1;
            float t172 = t169.s2;
            float t173 = t169.s3;
            c1 = c1 + (t169.s0 * b_b2[(t164 * n_0) + t157]);
            c1 = c1 + (t171 * b_b2[((t164 + 1) * n_0) + t157]);
            c1 = c1 + (t172 * b_b2[((t164 + 2) * n_0) + t157]);
            c1 = c1 + (t173 * b_b2[((t164 + 3) * n_0) + t157]);
            int t201 = t164 + 4;
            float4 t206 = (*(global const float4*)(a_b1 + (t160 + t201)));
            float t208 = t206.s1;
            float t209 = t206.s2;
            float t210 = t206.s3;
            c1 = c1 + (t206.s0 * b_b2[(t201 * n_0) + t157]);
            c1 = c1 + (t208 * b_b2[((t164 + 5) * n_0) + t157]);
            c1 = c1 + (t209 * b_b2[((t164 + 6) * n_0) + t157]);
            c1 = c1 + (t210 * b_b2[((t164 + 7) * n_0) + t157]);
        }
        int t238 = (int)((uint)t162 * (uint)8);
        for (int t239 = t238; t239 < n_0; t239++) {
            float t247 = c1 + (a_b1[t160 + t239] * b_b2[(t239 * n_0) + t157]);
            c1 = t247;
        }
        c_b0[t159] = c1;
    } else if (((uint)t132 < (uint)i_trips_113) & ((uint)t139 < (uint)axis_trips_118)) {
        int i_147 = i_start_112 + t132;
        int t1 = i_147;
        int t3 = axis_start_117 + t139;
        int t5 = (t1 * n_0) + t3;
        int t6 = t1 * n_0;
        float c0 = c_b0[t5];
        int t17 = n_0 / 8;
        for (int t18 = 0; t18 < t17; t18++) {
            int t19 = t18 * 8;
            float t27 = c0 + (a_b1[t6 + t19] * b_b2[(t19 * n_0) + t3]);
            c0 = t27;
            int t28 = t19 + 1;
            float t36 = c0 + (a_b1[t6 + t28] * b_b2[(t28 * n_0) + t3]);
            c0 = t36;
            int t37 = t19 + 2;
            float t45 = c0 + (a_b1[t6 + t37] * b_b2[(t37 * n_0) + t3]);
            c0 = t45;
            int t46 = t19 + 3;
            float t54 = c0 + (a_b1[t6 + t46] * b_b2[(t46 * n_0) + t3]);
            c0 = t54;
            int t55 = t19 + 4;
            float t63 = c0 + (a_b1[t6 + t55] * b_b2[(t55 * n_0) + t3]);
            c0 = t63;
            int t64 = t19 + 5;
            float t72 = c0 + (a_b1[t6 + t64] * b_b2[(t64 * n_0) + t3]);
            c0 = t72;
            int t73 = t19 + 6;
            float t81 = c0 + (a_b1[t6 + t73] * b_b2[(t73 * n_0) + t3]);
            c0 = t81;
            int t82 = t19 + 7;
            float t90 = c0 + (a_b1[t6 + t82] * b_b2[(t82 * n_0) + t3]);
            c0 = t90;
        }
        int t91 = (int)((uint)t17 * (uint)8);
        for (int t2 = t91; t2 < n_0; t2++) {
            float t14 = c0 + (a_b1[t6 + t2] * b_b2[(t2 * n_0) + t3]);
            c0 = t14;
        }
        c_b0[t5] = c0;
    }
}

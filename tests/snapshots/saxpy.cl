#pragma OPENCL FP_CONTRACT OFF

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void loop_k0(
    global float* restrict y_b0_data,
    long y_b0_origin,
    global const float* restrict x_b1_data,
    long x_b1_origin,
    int i_start_9,
    int i_trips_10)
{
    global float* y_b0 = (global float*)((global uchar*)y_b0_data - y_b0_origin);
    global const float* x_b1 = (global const float*)((global const uchar*)x_b1_data - x_b1_origin);
    int item_16 = (int)get_local_id(0);
    int t22 = ((int)get_group_id(0) * 4096) + ((int)(uint)item_16 * 4);
    // line 3
    if ((uint)(int)((uint)t22 + (uint)3075) < (uint)i_trips_10) {
        int i_41 = i_start_9 + t22;
        int t45 = i_41 + 1024;
        int t49 = i_41 + 2048;
        int t53 = i_41 + 3072;
        float4 t57 = (*(global float4*)(y_b0 + i_41));
        float4 t62 = (*(global float4*)(y_b0 + t45));
        float4 t67 = (*(global float4*)(y_b0 + t49));
        float4 t72 = (*(global float4*)(y_b0 + t53));
        float4 t77 = (*(global const float4*)(x_b1 + i_41));
        float4 t82 = (*(global const float4*)(x_b1 + t45));
        float4 t87 = (*(global const float4*)(x_b1 + t49));
        float4 t92 = (*(global const float4*)(x_b1 + t53));
        float t117 = t62.s0 + (2.0f * t82.s0);
        float t118 = t62.s1 + (2.0f * t82.s1);
        float t119 = t62.s2 + (2.0f * t82.s2);
        float t120 = t62.s3 + (2.0f * t82.s3);
        float t121 = t67.s0 + (2.0f * t87.s0);
        float t122 = t67.s1 + (2.0f * t87.s1);
        float t123 = t67.s2 + (2.0f * t87.s2);
        float t124 = t67.s3 + (2.0f * t87.s3);
        float t125 = t72.s0 + (2.0f * t92.s0);
        float t126 = t72.s1 + (2.0f * t92.s1);
        float t127 = t72.s2 + (2.0f * t92.s2);
        float t128 = t72.s3 + (2.0f * t92.s3);
        float4 t129 = ((float4)(t57.s0 + (2.0f * t77.s0), t57.s1 + (2.0f * t77.s1), t57.s2 + (2.0f * t77.s2), t57.s3 + (2.0f * t77.s3)));
        (*(global float4*)(y_b0 + i_41)) = t129;
        (*(global float4*)(y_b0 + t45)) = ((float4)(t117, t118, t119, t120));
        (*(global float4*)(y_b0 + t49)) = ((float4)(t121, t122, t123, t124));
        (*(global float4*)(y_b0 + t53)) = ((float4)(t125, t126, t127, t128));
    } else {
        for (int t23 = 0; t23 < 16; t23++) {
            uint t24 = (uint)t23;
            int t32 = t22 + (((int)(t24 / 4u) * 1024) + (int)(t24 % 4u));
            if ((uint)t32 < (uint)i_trips_10) {
                int i_36 = i_start_9 + t32;
                int t1 = i_36;
                y_b0[t1] = y_b0[t1] + (2.0f * x_b1[t1]);
            }
        }
    }
}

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
    int t22 = ((int)get_group_id(0) * 2048) + ((int)(uint)item_16 * 4);
    // line 3
    if ((uint)(int)((uint)t22 + (uint)1027) < (uint)i_trips_10) {
        int i_41 = i_start_9 + t22;
        int t45 = i_41 + 1024;
        float4 t49 = (*(global float4*)(y_b0 + i_41));
        float4 t54 = (*(global float4*)(y_b0 + t45));
        float4 t59 = (*(global const float4*)(x_b1 + i_41));
        float4 t64 = (*(global const float4*)(x_b1 + t45));
        float t81 = t54.s0 + (2.0f * t64.s0);
        float t82 = t54.s1 + (2.0f * t64.s1);
        float t83 = t54.s2 + (2.0f * t64.s2);
        float t84 = t54.s3 + (2.0f * t64.s3);
        float4 t85 = ((float4)(t49.s0 + (2.0f * t59.s0), t49.s1 + (2.0f * t59.s1), t49.s2 + (2.0f * t59.s2), t49.s3 + (2.0f * t59.s3)));
        (*(global float4*)(y_b0 + i_41)) = t85;
        (*(global float4*)(y_b0 + t45)) = ((float4)(t81, t82, t83, t84));
    } else {
        for (int t23 = 0; t23 < 8; t23++) {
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

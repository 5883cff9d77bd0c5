// The loops in C with OpenACC, on data that is already on the GPU. peer.h lists the arguments.
#include <openacc.h>

#include "peer.h"

bool peer_start(void) {
  if (acc_get_num_devices(acc_device_nvidia) == 0) return false;
  acc_init(acc_device_nvidia);
  return true;
}

void* peer_upload(const void* from, size_t bytes) {
  void* array = acc_malloc(bytes);
  acc_memcpy_to_device(array, (void*)from, bytes);
  return array;
}

void peer_download(void* to, const void* array, size_t bytes) {
  acc_memcpy_from_device(to, (void*)array, bytes);
}

void peer_free(void* array) { acc_free(array); }
void peer_wait(void) { acc_wait_all(); }

PEER(saxpy_f32) {
  float *restrict y = arrays[0], *restrict x = arrays[1];
  long n = sizes[0];
#pragma acc parallel loop gang worker vector deviceptr(x, y)
  for (long i = 0; i < n; i++) y[i] += FACTOR * x[i];
}

PEER(triad) {
  double *restrict a = arrays[0], *restrict b = arrays[1], *restrict c = arrays[2];
  long n = sizes[0];
#pragma acc parallel loop gang worker vector deviceptr(a, b, c)
  for (long i = 0; i < n; i++) a[i] = b[i] + FACTOR * c[i];
}

#define DOT(name, T)                                                                  \
  PEER(name) {                                                                        \
    T *restrict x = arrays[1], *restrict y = arrays[2], sum = 0;                      \
    long n = sizes[0];                                                                \
    _Pragma("acc parallel loop gang worker vector deviceptr(x, y) reduction(+: sum)") \
    for (long i = 0; i < n; i++) sum += x[i] * y[i];                                  \
    acc_memcpy_to_device(arrays[0], &sum, sizeof sum);                                \
  }
DOT(dot_f32, float)
DOT(dot_f64, double)

#define DIFFUSION(name, T)                                                                \
  PEER(name) {                                                                            \
    int n = sizes[0];                                                                     \
    for (size_t step = 0; step < sizes[1]; step++) {                                      \
      T *restrict old = arrays[0], *restrict new = arrays[1];                             \
      _Pragma("acc parallel loop gang deviceptr(old, new)")                               \
      for (int y = 1; y < n - 1; y++)                                                     \
        _Pragma("acc loop worker vector")                                                 \
        for (int c = y * n + 1; c < y * n + n - 1; c++)                                   \
          new[c] = WEIGHT * (old[c] + old[c - 1] + old[c + 1] + old[c - n] + old[c + n]); \
      swap_first_two(arrays);                                                             \
    }                                                                                     \
  }
DIFFUSION(diffusion_f32, float)
DIFFUSION(diffusion_f64, double)

PEER(matmul_f32) {
  float *restrict c = arrays[0], *restrict a = arrays[1], *restrict b = arrays[2];
  int n = sizes[0];
#pragma acc parallel loop gang deviceptr(a, b, c)
  for (int i = 0; i < n; i++)
#pragma acc loop worker vector
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

// The loops in C with OpenMP, each in its best order. peer.h lists the arguments.
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "peer.h"

bool peer_start(void) { return true; }
void peer_download(void* to, const void* array, size_t bytes) { memcpy(to, array, bytes); }
void peer_free(void* array) { free(array); }
void peer_wait(void) {}

// Each thread first touches the part that it will work on.
void* peer_upload(const void* from, size_t bytes) {
  char* array = malloc(bytes);
#pragma omp parallel for
  for (size_t i = 0; i < bytes; i++) array[i] = ((const char*)from)[i];
  return array;
}

PEER(saxpy_f32) {
  float *restrict y = arrays[0], *restrict x = arrays[1];
  size_t n = sizes[0];
#pragma omp parallel for simd
  for (size_t i = 0; i < n; i++) y[i] += FACTOR * x[i];
}

PEER(triad) {
  double *restrict a = arrays[0], *restrict b = arrays[1], *restrict c = arrays[2];
  size_t n = sizes[0];
#pragma omp parallel for simd
  for (size_t i = 0; i < n; i++) a[i] = b[i] + FACTOR * c[i];
}

PEER(exp_sin) {
  float *restrict y = arrays[0], *restrict x = arrays[1];
  size_t n = sizes[0];
#pragma omp parallel for simd
  for (size_t i = 0; i < n; i++) y[i] = expf(x[i]) * sinf(x[i]);
}

#define DOT(name, T)                                    \
  PEER(name) {                                          \
    T *x = arrays[1], *y = arrays[2], sum = 0;          \
    size_t n = sizes[0];                                \
    _Pragma("omp parallel for simd reduction(+: sum)")  \
    for (size_t i = 0; i < n; i++) sum += x[i] * y[i];  \
    *(T*)arrays[0] = sum;                               \
  }
DOT(dot_f32, float)
DOT(dot_f64, double)

#define DIFFUSION(name, T)                                                                \
  PEER(name) {                                                                            \
    size_t n = sizes[0];                                                                  \
    for (size_t step = 0; step < sizes[1]; step++) {                                      \
      T *restrict old = arrays[0], *restrict new = arrays[1];                             \
      _Pragma("omp parallel for")                                                         \
      for (size_t y = 1; y < n - 1; y++)                                                  \
        _Pragma("omp simd")                                                               \
        for (size_t c = y * n + 1; c < y * n + n - 1; c++)                                \
          new[c] = WEIGHT * (old[c] + old[c - 1] + old[c + 1] + old[c - n] + old[c + n]); \
      swap_first_two(arrays);                                                             \
    }                                                                                     \
  }
DIFFUSION(diffusion_f32, float)
DIFFUSION(diffusion_f64, double)

// The ikj order. `fold` combines `so_far` with `left` and `right`.
#define PRODUCT(name, T, start, fold)                     \
  PEER(name) {                                            \
    size_t n = sizes[0];                                  \
    _Pragma("omp parallel for")                           \
    for (size_t i = 0; i < n; i++) {                      \
      T* restrict c = (T*)arrays[0] + i * n;              \
      const T *restrict a = arrays[1], *restrict b = arrays[2]; \
      for (size_t j = 0; j < n; j++) c[j] = start;        \
      for (size_t k = 0; k < n; k++) {                    \
        T left = a[i * n + k];                            \
        _Pragma("omp simd")                               \
        for (size_t j = 0; j < n; j++) {                  \
          T so_far = c[j], right = b[k * n + j];          \
          c[j] = fold;                                    \
        }                                                 \
      }                                                   \
    }                                                     \
  }
PRODUCT(matmul_f32, float, 0, so_far + left * right)
PRODUCT(matmul_f64, double, 0, so_far + left * right)
PRODUCT(min_plus_f32, float, FLT_MAX, left + right < so_far ? left + right : so_far)
PRODUCT(distances_f32, float, 0, so_far + (left - right) * (left - right))

PEER(convolution) {
  const float *image = arrays[1], *filter = arrays[2];
  size_t n = sizes[0], k = sizes[1], width = n + k - 1;
#pragma omp parallel for
  for (size_t y = 0; y < n; y++) {
    float* restrict row = (float*)arrays[0] + y * n;
    memset(row, 0, n * sizeof *row);
    for (size_t dy = 0; dy < k; dy++)
      for (size_t dx = 0; dx < k; dx++) {
        float weight = filter[dy * k + dx];
#pragma omp simd
        for (size_t x = 0; x < n; x++) row[x] += weight * image[(y + dy) * width + x + dx];
      }
  }
}

PEER(nbody) {
  float *pull = arrays[0], *x = arrays[1], *y = arrays[2], *z = arrays[3], *mass = arrays[4];
  size_t n = sizes[0];
#pragma omp parallel for
  for (size_t i = 0; i < n; i++) {
    float ax = 0, ay = 0, az = 0, xi = x[i], yi = y[i], zi = z[i];
#pragma omp simd reduction(+ : ax, ay, az)
    for (size_t j = 0; j < n; j++) {
      float dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
      float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + SOFTENING);
      float strength = mass[j] * inverse * inverse * inverse;
      ax += dx * strength, ay += dy * strength, az += dz * strength;
    }
    pull[3 * i] = ax + BIAS, pull[3 * i + 1] = ay + BIAS, pull[3 * i + 2] = az + BIAS;
  }
}

PEER(himeno) {
  float *restrict p = arrays[1], *restrict next = arrays[2];
  HIMENO_FIELDS((arrays + 3));
  size_t n = sizes[0], row = 2 * n, plane = n * row;
  for (size_t sweep = 0; sweep < sizes[1]; sweep++) {
    double total = 0;
#pragma omp parallel for collapse(2) reduction(+ : total)
    for (size_t i = 1; i < n - 1; i++)
      for (size_t j = 1; j < n - 1; j++) {
        size_t first = i * plane + j * row + 1;
        float squares = 0;
#pragma omp simd reduction(+ : squares)
        for (size_t m = first; m < first + row - 2; m++) {
          float residual = HIMENO_RESIDUAL(m);
          squares += residual * residual;
          next[m] = p[m] + OMEGA * residual;
        }
        total += squares;
      }
#pragma omp parallel for
    for (size_t i = 1; i < n - 1; i++) memcpy(p + i * plane, next + i * plane, plane * sizeof *p);
    *(double*)arrays[0] = total;
  }
}

PEER(csr) {
  float *y = arrays[0], *values = arrays[3], *x = arrays[4];
  unsigned *starts = arrays[1], *columns = arrays[2];
  size_t n = sizes[0];
#pragma omp parallel for
  for (size_t row = 0; row < n; row++) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}

PEER(histogram) {
  unsigned bins[256] = {0};
  const unsigned char* bytes = arrays[1];
  size_t n = sizes[0];
#pragma omp parallel for reduction(+ : bins)
  for (size_t i = 0; i < n; i++) bins[bytes[i]]++;
  memcpy(arrays[0], bins, sizeof bins);
}

// The loops in CUDA, as the textbooks teach them, cuBLAS and CUB. peer.h lists the arguments.
#include <cublas_v2.h>

#include <cfloat>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "peer.h"

namespace {

constexpr int BLOCK = 256;
// Enough blocks to fill the device, for kernels that stride over the grid.
int resident_blocks;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  _Exit(1);
}

unsigned blocks(size_t n, int block) { return (n + block - 1) / block; }

template <class T> __device__ T warp_sum(T value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0u, value, offset);
  return value;
}

// Adds the values of a block of BLOCK threads to `total`.
template <class T> __device__ void add_block(T value, T* total) {
  __shared__ T warps[BLOCK / 32];
  int thread = threadIdx.y * blockDim.x + threadIdx.x;
  value = warp_sum(value);
  if (thread % 32 == 0) warps[thread / 32] = value;
  __syncthreads();
  if (thread >= 32) return;
  value = warp_sum(thread < BLOCK / 32 ? warps[thread] : T(0));
  if (thread == 0) atomicAdd(total, value);
}

// The offloaded reductions give their result to the host, so these do too.
template <class T> void fetch(const void* result) {
  T value;
  check(cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost));
}

__global__ void saxpy_kernel(float* __restrict__ y, const float* __restrict__ x, int n) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) y[i] += FACTOR * x[i];
}

__global__ void triad_kernel(double* __restrict__ a, const double* __restrict__ b,
                             const double* __restrict__ c, int n) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) a[i] = b[i] + FACTOR * c[i];
}

template <class T>
__global__ void dot_kernel(T* total, const T* __restrict__ x, const T* __restrict__ y, int n) {
  T sum = 0;
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) sum += x[i] * y[i];
  add_block(sum, total);
}

template <class T> void run_dot(void** arrays, const size_t* sizes) {
  check(cudaMemsetAsync(arrays[0], 0, sizeof(T)));
  dot_kernel<<<2 * resident_blocks, BLOCK>>>((T*)arrays[0], (T*)arrays[1], (T*)arrays[2], sizes[0]);
  fetch<T>(arrays[0]);
}

template <class T>
__global__ void diffusion_kernel(const T* __restrict__ old, T* __restrict__ next, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1) return;
  int c = y * n + x;
  next[c] = WEIGHT * (old[c] + old[c - 1] + old[c + 1] + old[c - n] + old[c + n]);
}

template <class T> void run_diffusion(void** arrays, const size_t* sizes) {
  int n = sizes[0];
  dim3 grid(blocks(n, 128), blocks(n, 2)), block(128, 2);
  for (size_t step = 0; step < sizes[1]; step++) {
    diffusion_kernel<<<grid, block>>>((T*)arrays[0], (T*)arrays[1], n);
    swap_first_two(arrays);
  }
}

// What a product folds with. `padding` in both operands leaves the result as it is.
struct MultiplyAdd {
  static constexpr float start = 0, padding = 0;
  template <class T> static __device__ T fold(T c, T a, T b) { return c + a * b; }
};
struct MinPlus {
  static constexpr float start = FLT_MAX, padding = FLT_MAX;
  static __device__ float fold(float c, float a, float b) { return fminf(c, a + b); }
};
struct Distance {
  static constexpr float start = 0, padding = 0;
  static __device__ float fold(float c, float a, float b) { return c + (a - b) * (a - b); }
};

constexpr int TILE = 32;

// One output a thread, from tiles in shared memory.
template <class Op, class T>
__global__ void product_kernel(T* __restrict__ c, const T* __restrict__ a, const T* __restrict__ b,
                               int n) {
  __shared__ T a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, j = blockIdx.x * TILE + x, i = blockIdx.y * TILE + y;
  T result = T(Op::start);
  for (int k = 0; k < n; k += TILE) {
    a_tile[y][x] = i < n && k + x < n ? a[i * n + k + x] : T(Op::padding);
    b_tile[y][x] = j < n && k + y < n ? b[(k + y) * n + j] : T(Op::padding);
    __syncthreads();
#pragma unroll
    for (int l = 0; l < TILE; l++) result = Op::fold(result, a_tile[y][l], b_tile[l][x]);
    __syncthreads();
  }
  if (i < n && j < n) c[i * n + j] = result;
}

template <class Op, class T> void run_product(void** arrays, const size_t* sizes) {
  dim3 grid(blocks(sizes[0], TILE), blocks(sizes[0], TILE)), block(TILE, TILE);
  product_kernel<Op, T><<<grid, block>>>((T*)arrays[0], (T*)arrays[1], (T*)arrays[2], sizes[0]);
}

// cuBLAS is column-major, in which row-major a · b is b · a.
template <class T, class Gemm> void run_gemm(Gemm gemm, void** arrays, const size_t* sizes) {
  static cublasHandle_t handle;
  if (!handle) cublasCreate(&handle);
  int n = sizes[0];
  T one = 1, zero = 0, *c = (T*)arrays[0], *a = (T*)arrays[1], *b = (T*)arrays[2];
  auto status = gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n);
  if (status != CUBLAS_STATUS_SUCCESS) check(cudaErrorUnknown);
}

__constant__ float taps[1024];

// The filter in constant memory, and a block's part of the image in shared memory.
__global__ void convolution_kernel(float* __restrict__ out, const float* __restrict__ image, int n,
                                   int k) {
  extern __shared__ float part[];
  int width = n + k - 1, across = blockDim.x + k - 1, down = blockDim.y + k - 1;
  int left = blockIdx.x * blockDim.x, top = blockIdx.y * blockDim.y;
  for (int y = threadIdx.y; y < down && top + y < width; y += blockDim.y)
    for (int x = threadIdx.x; x < across && left + x < width; x += blockDim.x)
      part[y * across + x] = image[(top + y) * width + left + x];
  __syncthreads();
  int x = threadIdx.x, y = threadIdx.y;
  if (left + x >= n || top + y >= n) return;
  float sum = 0;
  for (int dy = 0; dy < k; dy++)
    for (int dx = 0; dx < k; dx++) sum += taps[dy * k + dx] * part[(y + dy) * across + x + dx];
  out[(top + y) * n + left + x] = sum;
}

template <bool RSQRT>
__global__ void nbody_kernel(float* __restrict__ pull, const float* x, const float* y,
                             const float* z, const float* mass, int n) {
  __shared__ float4 tile[BLOCK];
  int i = blockIdx.x * BLOCK + threadIdx.x, me = min(i, n - 1);
  float xi = x[me], yi = y[me], zi = z[me], ax = 0, ay = 0, az = 0;
  for (int first = 0; first < n; first += BLOCK) {
    int j = first + threadIdx.x;
    tile[threadIdx.x] = j < n ? make_float4(x[j], y[j], z[j], mass[j]) : make_float4(0, 0, 0, 0);
    __syncthreads();
#pragma unroll 16
    for (int l = 0; l < BLOCK; l++) {
      float4 other = tile[l];
      float dx = other.x - xi, dy = other.y - yi, dz = other.z - zi;
      float squared = dx * dx + dy * dy + dz * dz + SOFTENING;
      float inverse = RSQRT ? rsqrtf(squared) : 1.0f / sqrtf(squared);
      float strength = other.w * inverse * inverse * inverse;
      ax += dx * strength, ay += dy * strength, az += dz * strength;
    }
    __syncthreads();
  }
  if (i < n) pull[3 * i] = ax + BIAS, pull[3 * i + 1] = ay + BIAS, pull[3 * i + 2] = az + BIAS;
}

template <bool RSQRT> void run_nbody(void** arrays, const size_t* sizes) {
  float** a = (float**)arrays;
  nbody_kernel<RSQRT><<<blocks(sizes[0], BLOCK), BLOCK>>>(a[0], a[1], a[2], a[3], a[4], sizes[0]);
}

struct Fields {
  const float* of[12];
};
// Planes that a thread of the Himeno sweep walks through.
constexpr int PLANES = 16;

__global__ void himeno_sweep(double* total, const float* __restrict__ p, float* __restrict__ next,
                             Fields fields, int n) {
  HIMENO_FIELDS(fields.of);
  int row = 2 * n, plane = n * row, first = blockIdx.z * PLANES;
  int k = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  float squares = 0;
  if (k >= 1 && k < row - 1 && j >= 1 && j < n - 1)
    for (int i = max(first, 1); i < min(first + PLANES, n - 1); i++) {
      int m = i * plane + j * row + k;
      float residual = HIMENO_RESIDUAL(m);
      squares += residual * residual;
      next[m] = p[m] + OMEGA * residual;
    }
  add_block<double>(squares, total);
}

__global__ void himeno_copy(float* __restrict__ p, const float* __restrict__ next, int n) {
  int k = blockIdx.x * BLOCK + threadIdx.x, row = 2 * n;
  int m = ((blockIdx.z + 1) * n + blockIdx.y + 1) * row + k;
  if (k >= 1 && k < row - 1) p[m] = next[m];
}

// A warp a row.
__global__ void csr_kernel(float* __restrict__ y, const unsigned* __restrict__ starts,
                           const unsigned* __restrict__ columns, const float* __restrict__ values,
                           const float* __restrict__ x, int n) {
  int row = blockIdx.x * (BLOCK / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= n) return;
  float sum = 0;
  for (unsigned k = starts[row] + lane, end = starts[row + 1]; k < end; k += 32)
    sum += values[k] * x[columns[k]];
  sum = warp_sum(sum);
  if (lane == 0) y[row] = sum;
}

// Bins in shared memory, one a thread, and four bytes a load.
__global__ void histogram_kernel(unsigned* bins, const unsigned char* __restrict__ bytes, int n) {
  __shared__ unsigned mine[256];
  mine[threadIdx.x] = 0;
  __syncthreads();
  int thread = blockIdx.x * 256 + threadIdx.x;
  for (int i = thread; i < n / 4; i += gridDim.x * 256) {
    uchar4 four = ((const uchar4*)bytes)[i];
    atomicAdd(&mine[four.x], 1), atomicAdd(&mine[four.y], 1);
    atomicAdd(&mine[four.z], 1), atomicAdd(&mine[four.w], 1);
  }
  if (thread < n % 4) atomicAdd(&mine[bytes[n - 1 - thread]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], mine[threadIdx.x]);
}

struct IsOdd {
  __device__ bool operator()(unsigned value) const { return value % 2 == 1; }
};

// Asks a function of CUB for its working memory, which stays from call to call, and runs it.
template <class F> void run_cub(F call) {
  static void* room;
  static size_t bytes;
  if (!room) {
    check(call(nullptr, bytes));
    check(cudaMalloc(&room, bytes));
  }
  check(call(room, bytes));
}

}  // namespace

bool peer_start(void) {
  int units;
  if (cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0) != cudaSuccess) return false;
  resident_blocks = 8 * units;
  return cudaFree(nullptr) == cudaSuccess;
}

void* peer_upload(const void* from, size_t bytes) {
  void* array;
  check(cudaMalloc(&array, bytes));
  check(cudaMemcpy(array, from, bytes, cudaMemcpyHostToDevice));
  return array;
}

void peer_download(void* to, const void* array, size_t bytes) {
  check(cudaMemcpy(to, array, bytes, cudaMemcpyDeviceToHost));
}

void peer_free(void* array) { check(cudaFree(array)); }

void peer_wait(void) {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

PEER(copy) { check(cudaMemcpyAsync(arrays[0], arrays[1], sizes[0], cudaMemcpyDeviceToDevice)); }

PEER(saxpy_f32) {
  saxpy_kernel<<<blocks(sizes[0], BLOCK), BLOCK>>>((float*)arrays[0], (float*)arrays[1], sizes[0]);
}

PEER(saxpy_from_host) {
  size_t bytes = sizes[0] * sizeof(float);
  void *y = (void*)sizes[1], *x = (void*)sizes[2];
  check(cudaMemcpy(arrays[0], y, bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(arrays[1], x, bytes, cudaMemcpyHostToDevice));
  saxpy_f32(arrays, sizes);
  check(cudaMemcpy(y, arrays[0], bytes, cudaMemcpyDeviceToHost));
}

PEER(triad) {
  double** a = (double**)arrays;
  triad_kernel<<<blocks(sizes[0], BLOCK), BLOCK>>>(a[0], a[1], a[2], sizes[0]);
}

PEER(dot_f32) { run_dot<float>(arrays, sizes); }
PEER(dot_f64) { run_dot<double>(arrays, sizes); }
PEER(diffusion_f32) { run_diffusion<float>(arrays, sizes); }
PEER(diffusion_f64) { run_diffusion<double>(arrays, sizes); }
PEER(matmul_f32) { run_product<MultiplyAdd, float>(arrays, sizes); }
PEER(matmul_f64) { run_product<MultiplyAdd, double>(arrays, sizes); }
PEER(min_plus_f32) { run_product<MinPlus, float>(arrays, sizes); }
PEER(distances_f32) { run_product<Distance, float>(arrays, sizes); }
PEER(gemm_f32) { run_gemm<float>(cublasSgemm, arrays, sizes); }
PEER(gemm_f64) { run_gemm<double>(cublasDgemm, arrays, sizes); }
PEER(nbody) { run_nbody<false>(arrays, sizes); }
PEER(nbody_rsqrt) { run_nbody<true>(arrays, sizes); }

PEER(convolution) {
  int n = sizes[0], k = sizes[1];
  check(cudaMemcpyToSymbolAsync(taps, arrays[2], k * k * sizeof(float), 0, cudaMemcpyDeviceToDevice));
  dim3 grid(blocks(n, 32), blocks(n, 16)), block(32, 16);
  size_t part = (block.x + k - 1) * (block.y + k - 1) * sizeof(float);
  convolution_kernel<<<grid, block, part>>>((float*)arrays[0], (float*)arrays[1], n, k);
}

PEER(himeno) {
  int n = sizes[0];
  float *p = (float*)arrays[1], *next = (float*)arrays[2];
  Fields fields;
  for (int field = 0; field < 12; field++) fields.of[field] = (float*)arrays[3 + field];
  dim3 grid(blocks(2 * n, 128), blocks(n, BLOCK / 128), blocks(n, PLANES)), block(128, BLOCK / 128);
  for (size_t sweep = 0; sweep < sizes[1]; sweep++) {
    check(cudaMemsetAsync(arrays[0], 0, sizeof(double)));
    himeno_sweep<<<grid, block>>>((double*)arrays[0], p, next, fields, n);
    himeno_copy<<<dim3(blocks(2 * n, BLOCK), n - 2, n - 2), BLOCK>>>(p, next, n);
    fetch<double>(arrays[0]);
  }
}

PEER(csr) {
  csr_kernel<<<blocks(sizes[0], BLOCK / 32), BLOCK>>>((float*)arrays[0], (unsigned*)arrays[1],
                                                      (unsigned*)arrays[2], (float*)arrays[3],
                                                      (float*)arrays[4], sizes[0]);
}

PEER(scan) {
  run_cub([=](void* room, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(room, bytes, (const unsigned*)arrays[1], (unsigned*)arrays[0], (int)sizes[0]);
  });
}

PEER(select_odd) {
  run_cub([=](void* room, size_t& bytes) {
    return cub::DeviceSelect::If(room, bytes, (const unsigned*)arrays[1], (unsigned*)arrays[0], (int*)arrays[2],
                                 (int)sizes[0], IsOdd());
  });
  fetch<int>(arrays[2]);
}

PEER(histogram) {
  check(cudaMemsetAsync(arrays[0], 0, 256 * sizeof(unsigned)));
  histogram_kernel<<<resident_blocks, 256>>>((unsigned*)arrays[0], (unsigned char*)arrays[1], sizes[0]);
  fetch<unsigned[256]>(arrays[0]);
}

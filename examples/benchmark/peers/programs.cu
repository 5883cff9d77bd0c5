// Whole programs in CUDA, a kernel for each loop. This follows cuda.cu in one translation unit.

namespace {

const dim3 PATCH(32, BLOCK / 32);

dim3 patches(int columns, int rows) { return dim3(blocks(columns, PATCH.x), blocks(rows, PATCH.y)); }
__device__ int column() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int line() { return blockIdx.y * blockDim.y + threadIdx.y; }

template <bool WRAPS> __device__ int before(int at, int n) { return at > 0 ? at - 1 : WRAPS ? n - 1 : 0; }
template <bool WRAPS> __device__ int after(int at, int n) { return at < n - 1 ? at + 1 : WRAPS ? 0 : n - 1; }

template <bool WRAPS>
__global__ void border_kernel(const float* __restrict__ old, float* __restrict__ next, int n) {
  int x = column(), y = line();
  if (x >= n || y >= n) return;
  const float* row = old + y * n;
  next[y * n + x] = WEIGHT * (row[x] + row[before<WRAPS>(x, n)] + row[after<WRAPS>(x, n)] +
                              old[before<WRAPS>(y, n) * n + x] + old[after<WRAPS>(y, n) * n + x]);
}

template <bool WRAPS> void run_border(void** arrays, const size_t* sizes) {
  int n = sizes[0];
  dim3 grid(blocks(n, 128), blocks(n, 2)), block(128, 2);
  for (size_t step = 0; step < sizes[1]; step++) {
    border_kernel<WRAPS><<<grid, block>>>((float*)arrays[0], (float*)arrays[1], n);
    swap_first_two(arrays);
  }
}

// Conjugate gradients. The sums stay on the device.

__global__ void cg_apply(double* __restrict__ q, const double* __restrict__ p, double* curvature, int n) {
  double sum = 0;
  for (int c = column(); c < n * n; c += gridDim.x * BLOCK) {
    int i = c / n, j = c % n;
    if (i < 1 || i >= n - 1 || j < 1 || j >= n - 1) continue;
    q[c] = 4.1 * p[c] - p[c - 1] - p[c + 1] - p[c - n] - p[c + n];
    sum += p[c] * q[c];
  }
  add_block(sum, curvature);
}

__global__ void cg_descend(double* __restrict__ x, double* __restrict__ r, const double* __restrict__ p,
                           const double* __restrict__ q, const double* norm, const double* curvature,
                           double* next_norm, int cells) {
  double alpha = *norm / *curvature, sum = 0;
  for (int c = column(); c < cells; c += gridDim.x * BLOCK) {
    x[c] += alpha * p[c];
    r[c] -= alpha * q[c];
    sum += r[c] * r[c];
  }
  add_block(sum, next_norm);
}

__global__ void cg_turn(double* __restrict__ p, const double* __restrict__ r, const double* norm,
                        const double* next_norm, int cells) {
  double beta = *next_norm / *norm;
  for (int c = column(); c < cells; c += gridDim.x * BLOCK) p[c] = r[c] + beta * p[c];
}

// K-means, with the centres and a block's tallies in shared memory.

constexpr int DIMENSIONS = 4, CLUSTERS = 32, TALLY = DIMENSIONS + 1;

__global__ void kmeans_tally(double* tallies, const float4* __restrict__ points,
                             const float4* __restrict__ centres, int n) {
  __shared__ float4 near[CLUSTERS];
  __shared__ double mine[CLUSTERS * TALLY];
  if (threadIdx.x < CLUSTERS) near[threadIdx.x] = centres[threadIdx.x];
  if (threadIdx.x < CLUSTERS * TALLY) mine[threadIdx.x] = 0;
  __syncthreads();
  for (int i = column(); i < n; i += gridDim.x * BLOCK) {
    float4 point = points[i];
    float least = FLT_MAX;
    int best = 0;
    for (int cluster = 0; cluster < CLUSTERS; cluster++) {
      float4 centre = near[cluster];
      float apart[] = {point.x - centre.x, point.y - centre.y, point.z - centre.z, point.w - centre.w};
      // A fused sum would move points that lie between two centres.
      float distance = 0;
      for (float each : apart) distance = __fadd_rn(distance, __fmul_rn(each, each));
      if (distance < least) best = cluster, least = distance;
    }
    double parts[] = {point.x, point.y, point.z, point.w, 1};
    for (int part = 0; part < TALLY; part++) atomicAdd(&mine[best * TALLY + part], parts[part]);
  }
  __syncthreads();
  if (threadIdx.x < CLUSTERS * TALLY) atomicAdd(&tallies[threadIdx.x], mine[threadIdx.x]);
}

__global__ void kmeans_means(float* centres, const double* tallies) {
  const double* tally = tallies + threadIdx.x / DIMENSIONS * TALLY;
  centres[threadIdx.x] = tally[threadIdx.x % DIMENSIONS] / tally[DIMENSIONS];
}

// The wave. Its source and its trace are on the device too.

__global__ void wave_drive(float* at, float push) { *at += push; }

__global__ void wave_step(float* __restrict__ other, const float* __restrict__ now,
                          const float* __restrict__ speed, float* trace, int watched, int n) {
  int x = column(), y = line(), c = y * n + x;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1) return;
  // Fused operations would drift from the reference, whose values pass through zero.
  float bend = __fadd_rn(now[c - 1] + now[c + 1] + now[c - n] + now[c + n], -4.0f * now[c]);
  other[c] = __fadd_rn(2.0f * now[c] - other[c], __fmul_rn(speed[c], bend));
  if (c == watched) *trace = other[c];
}

// The weather: src/programs/weather.rs has the scheme.

constexpr double GRAVITY = 9.8, GAMMA = 1.4, STIFFNESS = 27.56, WIDTH = 2e4, COURANT = 0.4;
constexpr int DENSITY = 0, ACROSS = 1, UPWARDS = 2, HEAT = 3, FIELDS = 4;

struct Air {
  int columns, rows;
  __device__ int at(int field, int y, int x) const { return (field * (rows + 2) + y) * (columns + 2) + x; }
};

__device__ double pressure(double heat) { return STIFFNESS * pow(heat, GAMMA); }

__global__ void weather_speed(unsigned long long* fastest, const double* __restrict__ q, Air air) {
  double most = 0;
  for (int c = column(); c < air.columns * air.rows; c += gridDim.x * BLOCK) {
    int y = c / air.columns + 1, x = c % air.columns + 1;
    double density = q[air.at(DENSITY, y, x)];
    double wind = fmax(fabs(q[air.at(ACROSS, y, x)]), fabs(q[air.at(UPWARDS, y, x)])) / density;
    most = fmax(most, wind + sqrt(GAMMA * pressure(q[air.at(HEAT, y, x)]) / density));
  }
  for (int offset = 16; offset > 0; offset /= 2) most = fmax(most, __shfl_down_sync(~0u, most, offset));
  // Positive doubles are in the order of their bits.
  if (threadIdx.x % 32 == 0) atomicMax(fastest, (unsigned long long)__double_as_longlong(most));
}

__global__ void weather_sides(double* q, Air air) {
  int y = column() + 1, field = blockIdx.y;
  if (y > air.rows) return;
  q[air.at(field, y, 0)] = q[air.at(field, y, air.columns)];
  q[air.at(field, y, air.columns + 1)] = q[air.at(field, y, 1)];
}

__global__ void weather_lids(double* q, Air air) {
  int x = column() + 1, field = blockIdx.y;
  if (x > air.columns) return;
  double sign = field == UPWARDS ? -1 : 1;
  q[air.at(field, 0, x)] = sign * q[air.at(field, 1, x)];
  q[air.at(field, air.rows + 1, x)] = sign * q[air.at(field, air.rows, x)];
}

template <int WIND>
__global__ void weather_flux(double* __restrict__ flux, const double* __restrict__ q, double speed, Air air) {
  constexpr int dx = WIND == ACROSS, dy = 1 - dx;
  int x = column() + 1, y = line() + 1;
  if (x > air.columns + dx || y > air.rows + dy) return;
  double mean[FIELDS], jump[FIELDS];
  for (int field = 0; field < FIELDS; field++) {
    double behind = q[air.at(field, y - dy, x - dx)], ahead = q[air.at(field, y, x)];
    mean[field] = 0.5 * (behind + ahead), jump[field] = ahead - behind;
  }
  double wind = mean[WIND] / mean[DENSITY], push = pressure(mean[HEAT]);
  for (int field = 0; field < FIELDS; field++)
    flux[air.at(field, y, x)] = wind * mean[field] + (field == WIND ? push : 0) - 0.5 * speed * jump[field];
}

__global__ void weather_advance(double* __restrict__ to, const double* __restrict__ from,
                                const double* __restrict__ across, const double* __restrict__ upwards,
                                double kept, double dt, Air air) {
  int x = column() + 1, y = line() + 1;
  if (x > air.columns || y > air.rows) return;
  double rate = dt * air.columns / WIDTH;
  for (int field = 0; field < FIELDS; field++) {
    int c = air.at(field, y, x);
    double lost = across[c + 1] - across[c] + upwards[air.at(field, y + 1, x)] - upwards[c];
    double weight = field == UPWARDS ? dt * GRAVITY * from[air.at(DENSITY, y, x)] : 0;
    to[c] = kept * to[c] + (1 - kept) * (from[c] - rate * lost - weight);
  }
}

__global__ void weather_theta(double* __restrict__ theta, const double* __restrict__ q, Air air) {
  int x = column(), y = line();
  if (x < air.columns && y < air.rows)
    theta[y * air.columns + x] = q[air.at(HEAT, y + 1, x + 1)] / q[air.at(DENSITY, y + 1, x + 1)];
}

}  // namespace

PEER(diffusion_torus) { run_border<true>(arrays, sizes); }
PEER(diffusion_clamped) { run_border<false>(arrays, sizes); }

PEER(program_cg) {
  int n = sizes[0], cells = n * n;
  size_t bytes = cells * sizeof(double);
  double **a = (double**)arrays, *x = a[0], *r = a[1], *p = a[2], *q = a[3];
  double *norm = a[4], *next_norm = norm + 1, *curvature = norm + 2;
  check(cudaMemcpy(r, (void*)sizes[2], bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(p, r, bytes, cudaMemcpyDeviceToDevice));
  check(cudaMemsetAsync(x, 0, bytes));
  check(cudaMemsetAsync(q, 0, bytes));
  check(cudaMemsetAsync(norm, 0, sizeof(double)));
  dot_kernel<<<resident_blocks, BLOCK>>>(norm, r, r, cells);
  for (size_t iteration = 0; iteration < sizes[1]; iteration++) {
    check(cudaMemsetAsync(curvature, 0, sizeof(double)));
    check(cudaMemsetAsync(next_norm, 0, sizeof(double)));
    cg_apply<<<resident_blocks, BLOCK>>>(q, p, curvature, n);
    cg_descend<<<resident_blocks, BLOCK>>>(x, r, p, q, norm, curvature, next_norm, cells);
    cg_turn<<<resident_blocks, BLOCK>>>(p, r, norm, next_norm, cells);
    double* last = norm;
    norm = next_norm, next_norm = last;
  }
  check(cudaMemcpy((void*)sizes[3], x, bytes, cudaMemcpyDeviceToHost));
}

PEER(program_kmeans) {
  float4 *centres = (float4*)arrays[0], *points = (float4*)arrays[1];
  double* tallies = (double*)arrays[2];
  check(cudaMemcpy(points, (void*)sizes[2], sizes[0] * sizeof(float4), cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(centres, points, CLUSTERS * sizeof(float4), cudaMemcpyDeviceToDevice));
  for (size_t round = 0; round < sizes[1]; round++) {
    check(cudaMemsetAsync(tallies, 0, CLUSTERS * TALLY * sizeof(double)));
    kmeans_tally<<<resident_blocks, BLOCK>>>(tallies, points, centres, sizes[0]);
    kmeans_means<<<1, CLUSTERS * DIMENSIONS>>>((float*)centres, tallies);
  }
  fetch<float4[CLUSTERS]>(centres);
}

PEER(program_wave) {
  int n = sizes[0], source = n * (n / 2) + n / 2;
  size_t bytes = n * n * sizeof(float), steps = sizes[1];
  float **a = (float**)arrays, *field = a[0], *now = a[1], *other = a[2], *speed = a[3];
  check(cudaMemcpy(speed, (void*)sizes[2], bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(now, (void*)sizes[3], bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(other, now, bytes, cudaMemcpyDeviceToDevice));
  for (size_t step = 0; step < steps; step++) {
    wave_drive<<<1, 1>>>(now + source, sinf(0.3f * step));
    wave_step<<<patches(n, n), PATCH>>>(other, now, speed, field + n * n + step, source + 9, n);
    float* last = now;
    now = other, other = last;
  }
  check(cudaMemcpyAsync(field, now, bytes, cudaMemcpyDeviceToDevice));
  check(cudaMemcpy((void*)sizes[4], field, bytes + steps * sizeof(float), cudaMemcpyDeviceToHost));
}

PEER(weather) {
  Air air{(int)sizes[0], (int)sizes[0] / 2};
  double **a = (double**)arrays, *state = a[2], *stage = a[3], *across = a[4], *upwards = a[5];
  size_t bytes = FIELDS * (air.rows + 2) * (air.columns + 2) * sizeof(double);
  check(cudaMemcpyAsync(state, a[1], bytes, cudaMemcpyDeviceToDevice));
  for (size_t step = 0; step < sizes[1]; step++) {
    double speed;
    check(cudaMemsetAsync(a[6], 0, sizeof speed));
    weather_speed<<<resident_blocks, BLOCK>>>((unsigned long long*)a[6], state, air);
    check(cudaMemcpy(&speed, a[6], sizeof speed, cudaMemcpyDeviceToHost));
    double dt = COURANT * WIDTH / air.columns / speed;
    for (int half = 0; half < 2; half++) {
      double *from = half ? stage : state, *to = half ? state : stage;
      weather_sides<<<dim3(blocks(air.rows, BLOCK), FIELDS), BLOCK>>>(from, air);
      weather_lids<<<dim3(blocks(air.columns, BLOCK), FIELDS), BLOCK>>>(from, air);
      weather_flux<ACROSS><<<patches(air.columns + 1, air.rows), PATCH>>>(across, from, speed, air);
      weather_flux<UPWARDS><<<patches(air.columns, air.rows + 1), PATCH>>>(upwards, from, speed, air);
      weather_advance<<<patches(air.columns, air.rows), PATCH>>>(to, from, across, upwards, 0.5 * half, dt, air);
    }
  }
  weather_theta<<<patches(air.columns, air.rows), PATCH>>>(a[0], state, air);
}

// What the benchmark expects of a peer's library.
//
// A peer's function gets its own copies of a row's arrays, and some sizes. The first array is the
// output. The function may only queue its work, and may swap two arrays of the same size.
//
//   function                       arrays                               sizes
//   copy                           to, from                             bytes
//   saxpy                          y, x                                 length
//   saxpy_from_host                y, x                                 length, host y, host x
//   triad                          a, b, c                              length
//   dot                            sum, x, y                            length
//   exp_sin                        y, x                                 length
//   diffusion                      grid, spare grid                     side, steps
//   matmul, gemm, min_plus, ..     c, a, b (row-major)                  side
//   convolution                    out, image, filter                   out's side, filter's side
//   nbody                          pull, x, y, z, mass                  bodies
//   himeno                         residual, p, next, twelve fields     n of n × n × 2n, sweeps
//   csr                            y, starts, columns, values, x        rows
//   scan                           sums, x                              length
//   select_odd                     kept, x, count                       length
//   histogram                      bins, bytes                          length
//   diffusion_torus, _clamped      grid, spare grid                     side, steps
//   program_cg                     x, r, p, q, three sums               side, iterations, host b, host x
//   program_kmeans                 centres, points, tallies             points, rounds, host points
//   program_wave                   field and trace, two grids, speed    side, steps, host speed, host start, host field
//   weather                        theta, start, state, stage, fluxes   columns, steps
//                                  across and upwards, one number
#pragma once
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
#define EXPORT extern "C"
#else
#define EXPORT
#endif

#define PEER(name) EXPORT void name(void** arrays, const size_t* sizes)

// Says whether the peer can run on this machine.
EXPORT bool peer_start(void);
EXPORT void* peer_upload(const void* from, size_t bytes);
EXPORT void peer_download(void* to, const void* array, size_t bytes);
EXPORT void peer_free(void* array);
EXPORT void peer_wait(void);

// The same constants as in the Rust loops.
#define FACTOR 1.5f
#define WEIGHT 0.2f
#define SOFTENING 0.01f
#define BIAS 4.0f
#define OMEGA 0.8f

static inline void swap_first_two(void** arrays) {
  void* first = arrays[0];
  arrays[0] = arrays[1];
  arrays[1] = first;
}

// Himeno's residual at the point `m`, given `p`, `row`, `plane` and the fields in scope.
#define HIMENO_RESIDUAL(m)                                                                  \
  (((a0[m] * p[m + plane] + a1[m] * p[m + row] + a2[m] * p[m + 1] +                         \
     b0[m] * (p[m + plane + row] - p[m + plane - row] - p[m - plane + row] +                \
              p[m - plane - row]) +                                                         \
     b1[m] * (p[m + row + 1] - p[m - row + 1] - p[m + row - 1] + p[m - row - 1]) +          \
     b2[m] * (p[m + plane + 1] - p[m - plane + 1] - p[m + plane - 1] + p[m - plane - 1]) +  \
     c0[m] * p[m - plane] + c1[m] * p[m - row] + c2[m] * p[m - 1] + source[m]) * a3[m] -    \
    p[m]) * mask[m])

#define HIMENO_FIELDS(f)                                                                    \
  const float *__restrict__ a0 = f[0], *__restrict__ a1 = f[1], *__restrict__ a2 = f[2],    \
              *__restrict__ a3 = f[3], *__restrict__ b0 = f[4], *__restrict__ b1 = f[5],    \
              *__restrict__ b2 = f[6], *__restrict__ c0 = f[7], *__restrict__ c1 = f[8],    \
              *__restrict__ c2 = f[9], *__restrict__ source = f[10], *__restrict__ mask = f[11]

/* use DEVICE [VARIANT] calls every function of prog.weft. It is C99, and also C++. */

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "prog.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(prog_last_error(), text) != NULL)

static prog_context* context;
static int64_t long_size;

static void check(bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "use.c:%d: failed: %s\n%s\n", line, condition, prog_last_error());
  exit(1);
}

static void* vectors(void* unused) {
  float* x = (float*)malloc(long_size * sizeof *x);
  float* y = NULL;
  int64_t size = 0;
  for (int64_t i = 0; i < long_size; ++i) x[i] = (float)i;
  CHECK(prog_saxpy(context, 2, x, long_size, x, long_size, &y, &size) == PROG_STATUS_OK && size == long_size);
  for (int64_t i = 0; i < long_size; ++i) CHECK(y[i] == 3.0f * (float)i && x[i] == (float)i);
  prog_free(y);
  free(x);
  CHECK(prog_saxpy(context, 2, NULL, 0, NULL, 0, &y, &size) == PROG_STATUS_OK && size == 0 && y != NULL);
  prog_free(y);
  return unused;
}

static void matrices_and_math(void) {
  const float a[] = {1, 2, 3, 4, 5, 6}, b[] = {1, 10, 100};
  const double x[] = {0, 0.5, 1, 2, 3, 100, -7, 1e6, 0.1};
  float* c = NULL;
  double* sines = NULL;
  int64_t rows = 0, columns = 0;
  CHECK(prog_product(context, a, 2, 3, b, 3, 1, &c, &rows, &columns) == PROG_STATUS_OK);
  CHECK(rows == 2 && columns == 1 && c[0] == 321 && c[1] == 654);
  CHECK(prog_sines(context, x, 9, &sines, &rows) == PROG_STATUS_OK && rows == 9);
  for (int i = 0; i < 9; ++i) CHECK(fabs(sines[i] - sin(x[i])) < 1e-14);
  prog_free(c);
  prog_free(sines);
}

static void records(void) {
  const float mass[] = {1, 5, 2};
  const double x[] = {10, 20, 30}, y[] = {-1, -2, -3};
  float *kept_mass = NULL, total = 0;
  double *kept_x = NULL, *kept_y = NULL;
  int64_t count = 0;
  CHECK(prog_heavy(context, mass, x, y, 3, 2, false, &kept_mass, &kept_x, &kept_y, &count, &total) == PROG_STATUS_OK);
  CHECK(count == 2 && total == 7 && kept_mass[1] == 2 && kept_x[0] == 20 && kept_y[1] == -3);
  prog_free(kept_mass);
  prog_free(kept_x);
  prog_free(kept_y);
  CHECK(prog_free_2(context, -1, 65535, -300, 4000000000u, 7, 1, true, 0, &count) == PROG_STATUS_OK);
  CHECK(count == INT64_C(4000065243));
}

static void results_are_the_callers_own(void) {
  const uint8_t bytes[] = {1, 2, 3};
  uint8_t *first = NULL, *second = NULL;
  int64_t size = 0;
  CHECK(prog_same(context, bytes, 3, &first, &size, &second, &size) == PROG_STATUS_OK);
  first[0] = 9;
  CHECK(bytes[0] == 1 && second[0] == 1);
  prog_free(first);
  CHECK(second[2] == 3);
  prog_free(second);
  prog_free(NULL);
}

static void errors(void) {
  const int32_t x[] = {7, 8, 9};
  const float f[] = {1, 2, 3};
  const int32_t* misaligned = (const int32_t*)((uintptr_t)x + 1);
  int32_t picked = -1;
  float* y = NULL;
  int64_t *zeros = NULL, size = -1;
  prog_context* other = NULL;
  FAILS(prog_pick(context, x, 3, 3, &picked), PROG_STATUS_PROGRAM_ERROR, "prog.weft:6:");
  CHECK(strstr(prog_last_error(), "index 3 is out of bounds for size 3\n  def pick(") != NULL);
  FAILS(prog_saxpy(context, 1, f, 3, f, 2, &y, &size), PROG_STATUS_PROGRAM_ERROR, "prog.weft:5:");
  FAILS(prog_zeros(context, -1, &zeros, &size), PROG_STATUS_PROGRAM_ERROR, "negative");
  FAILS(prog_zeros(context, INT64_C(1) << 50, &zeros, &size), PROG_STATUS_OUT_OF_MEMORY, "out of memory");
  FAILS(prog_pick(context, NULL, 3, 0, &picked), PROG_STATUS_BAD_ARGUMENT, "x is a null pointer");
  FAILS(prog_pick(context, x, 3, 0, NULL), PROG_STATUS_BAD_ARGUMENT, "result is a null pointer");
  FAILS(prog_saxpy(context, 1, f, 3, f, 3, &y, NULL), PROG_STATUS_BAD_ARGUMENT, "result_size is a null pointer");
  FAILS(prog_pick(context, x, -3, 0, &picked), PROG_STATUS_BAD_ARGUMENT, "prog_pick: error: x_size is negative: -3");
  FAILS(prog_pick(context, x, INT64_MAX, 0, &picked), PROG_STATUS_BAD_ARGUMENT, "larger than any memory");
  FAILS(prog_pick(context, misaligned, 1, 0, &picked), PROG_STATUS_BAD_ARGUMENT, "not aligned");
  FAILS(prog_context_create("tpu", 0, &other), PROG_STATUS_DEVICE_ERROR, "there is no device 'tpu'");
  FAILS(prog_context_create("interp", 0, &other), PROG_STATUS_DEVICE_ERROR, "there is no device 'interp'");
  FAILS(prog_context_create("cpu", -1, &other), PROG_STATUS_DEVICE_ERROR, "threads");
  FAILS(prog_context_create("cpu", 1, NULL), PROG_STATUS_BAD_ARGUMENT, "null pointer");
  CHECK(picked == -1 && y == NULL && zeros == NULL && size == -1 && other == NULL);
  CHECK(prog_pick(context, x, 3, 2, &picked) == PROG_STATUS_OK && picked == 9);
}

static void* another_thread(void* unused) {
  vectors(unused);
  CHECK(strcmp(prog_last_error(), "") == 0);
  return unused;
}

int main(int count, char** words) {
  pthread_t threads[4];
  const bool is_host = strcmp(words[1], "default") == 0 || strcmp(words[1], "cpu") == 0;
  long_size = is_host ? 1000003 : 1003;
  if (strcmp(words[1], "default") != 0) CHECK(prog_context_create(words[1], 3, &context) == PROG_STATUS_OK);
  CHECK(count < 3 || (prog_cpu_variant() != NULL && strcmp(prog_cpu_variant(), words[2]) == 0));
  vectors(NULL);
  matrices_and_math();
  records();
  results_are_the_callers_own();
  errors();
  for (int k = 0; k < 4; ++k) CHECK(pthread_create(&threads[k], NULL, another_thread, NULL) == 0);
  for (int k = 0; k < 4; ++k) pthread_join(threads[k], NULL);
  prog_context_destroy(context);
  return 0;
}

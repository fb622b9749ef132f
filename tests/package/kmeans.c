/* Finds three clusters with an export of examples/kernels.weft. */

#include <stdio.h>
#include <string.h>

#include "kernels.h"

enum { kPoints = 48000, kClusters = 3 };

static float points[kPoints][2];

int main(void) {
  float centres[kClusters][2] = {{0, 0}, {60, 0}, {170, 9}};
  for (int i = 0; i < kPoints; ++i) {
    points[i][0] = (float)(100 * (i % kClusters) + i % 4);
    points[i][1] = (float)(i / 12 % 4);
  }
  for (int step = 0; step < 10; ++step) {
    float* next;
    int64_t rows, columns;
    if (kernels_kmeans_step(NULL, points[0], kPoints, 2, centres[0], kClusters, 2, &next, &rows, &columns) !=
        KERNELS_STATUS_OK) {
      fprintf(stderr, "%s\n", kernels_last_error());
      return 1;
    }
    memcpy(centres, next, sizeof centres);
    kernels_free(next);
  }
  for (int k = 0; k < kClusters; ++k) printf("%s(%g, %g)", k > 0 ? " " : "", centres[k][0], centres[k][1]);
  printf("\n");
  return 0;
}

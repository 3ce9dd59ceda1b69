package org.elementwise.execution;

import org.elementwise.conf.PythonWorkerConf;

/**
 * The target sizes of batches and of requests to a Python worker. They are below {@link
 * PythonWorkerConf#maxRetainedBytes}, the hard limit at which a {@link ScopeBatch} leaves its
 * remaining rows for a later batch, so that this limit is rarely reached.
 */
final class MemoryLimits {
  /** The target size of all the values that are computed for one batch. */
  static final long TARGET_BATCH_BYTES = 16 << 20;

  /**
   * Replaces {@link #TARGET_BATCH_BYTES} while no UDF runs in Python. There is then no round trip
   * to amortize, and a batch is fastest if it fits in the CPU cache.
   */
  static final long TARGET_JVM_BATCH_BYTES = 256 << 10;

  /** The size of the buffered input rows at which an input batch ends. */
  static final long MAX_INPUT_BATCH_BYTES = TARGET_BATCH_BYTES / 2;

  /**
   * Replaces {@link #MAX_INPUT_BATCH_BYTES} and {@link #MAX_REQUEST_BYTES} for a batch that must
   * match one of Spark's Arrow batches.
   */
  static final long MAX_ARROW_BATCH_BYTES = 64 << 20;

  /** The size of the UDF arguments at which a request to a Python worker ends. */
  static final long MAX_REQUEST_BYTES = TARGET_BATCH_BYTES / 2;

  private MemoryLimits() {}
}

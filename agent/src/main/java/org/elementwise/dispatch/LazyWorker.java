package org.elementwise.dispatch;

import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.elementwise.python.PythonWorkerClient;
import org.elementwise.udf.UdfCallSite;
import org.jspecify.annotations.Nullable;

/** The Python worker of one call site, which is started only when the call site needs Python. */
final class LazyWorker {
  private final UdfCallSite callSite;
  private final Supplier<PythonWorkerClient> startWorker;
  private final BooleanSupplier hasTaskStartedWorker;
  private @Nullable PythonWorkerClient worker;
  private boolean isPure;

  /**
   * @param startWorker returns a running worker that can serve {@code callSite}
   * @param hasTaskStartedWorker tests whether the task has started a worker, for any call site
   */
  LazyWorker(
      UdfCallSite callSite,
      Supplier<PythonWorkerClient> startWorker,
      BooleanSupplier hasTaskStartedWorker) {
    this.callSite = callSite;
    this.startWorker = startWorker;
    this.hasTaskStartedWorker = hasTaskStartedWorker;
  }

  PythonWorkerClient getOrStartWorker() {
    if (worker == null) {
      worker = startWorker.get();
      if (isPure) {
        worker.markPure(callSite);
      }
    }
    return worker;
  }

  boolean hasTaskStartedWorker() {
    return hasTaskStartedWorker.getAsBoolean();
  }

  /** Calls {@link PythonWorkerClient#markPure} now, or else when the worker starts. */
  void markPure() {
    isPure = true;
    if (worker != null) {
      worker.markPure(callSite);
    }
  }
}

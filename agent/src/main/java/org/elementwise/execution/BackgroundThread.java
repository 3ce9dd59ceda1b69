package org.elementwise.execution;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;
import org.apache.spark.util.TaskCompletionListener;
import org.elementwise.dispatch.TaskWorkerRegistry;
import org.elementwise.shims.SparkErrors;
import org.jspecify.annotations.Nullable;

/** A second thread of one task. It starts on first use, and stops when the task completes. */
final class BackgroundThread {
  private static final long CANCELLATION_CHECK_MILLIS = 100;

  private final TaskContext task;
  private @Nullable ExecutorService executor;

  BackgroundThread(TaskContext task) {
    this.task = task;
  }

  <T> CompletableFuture<T> submit(Supplier<T> computation) {
    if (executor == null) {
      ExecutorService newExecutor = Executors.newSingleThreadExecutor(this::createThread);
      // Completion listeners run in reverse order of registration, so this one runs before those
      // that close the Python workers which the task has already started.
      task.addTaskCompletionListener((TaskCompletionListener) _ -> shutDown(newExecutor));
      executor = newExecutor;
    }
    return CompletableFuture.supplyAsync(computation, executor);
  }

  /**
   * Returns the result of {@code future}, or throws its exception. An interrupt does not end the
   * wait. Spark stops the Python worker of a cancelled task, which fails {@code future}.
   */
  static <T> T awaitResult(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw SparkErrors.rethrow(Objects.requireNonNull(e.getCause()));
    }
  }

  private Thread createThread(Runnable runnable) {
    Runnable runInTask =
        () -> {
          TaskContext$.MODULE$.setTaskContext(task);
          runnable.run();
        };
    Thread thread = new Thread(runInTask, "elementwise for " + Thread.currentThread().getName());
    thread.setDaemon(true);
    return thread;
  }

  /**
   * Waits for a computation that is still running, as after a limit, so that its worker can report
   * accumulator updates. Spark does not stop the worker of a task that is cancelled this late.
   */
  private void shutDown(ExecutorService executorToStop) {
    executorToStop.shutdown();
    try {
      do {
        if (executorToStop.awaitTermination(CANCELLATION_CHECK_MILLIS, TimeUnit.MILLISECONDS)) {
          return;
        }
      } while (!task.isInterrupted());
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    TaskWorkerRegistry.of(task).abortWorkers();
  }
}

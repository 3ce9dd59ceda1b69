package org.elementwise.dispatch;

import java.util.function.Function;
import org.apache.spark.TaskContext;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.shims.SparkErrors;
import org.elementwise.shims.SparkSessionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Provides a synthetic {@link TaskContext} for UDF calls that Spark evaluates on the driver, as it
 * does for a metric of {@code Dataset.observe}. A Python worker needs a task, and is released when
 * that task completes.
 *
 * <p>Each thread reuses one task for consecutive calls. Spark does not signal the last call, so the
 * task is completed once it has been idle for a second.
 */
public final class DriverTaskContext {
  private static final long IDLE_TIMEOUT_MILLIS = 1000;
  private static final ThreadLocal<DriverTaskContext> THREAD_CONTEXT =
      ThreadLocal.withInitial(DriverTaskContext::new);

  private @Nullable TaskContext activeTask;
  private @Nullable PythonWorkerConf activeConf;

  /** Incremented by each action, so that the idle monitor can detect activity. */
  private long actionCount;

  private DriverTaskContext() {}

  /**
   * Applies {@code action} to the current thread's task. Starts a new task if there is none, or if
   * the previous action had a different {@code conf}. An exception completes the task.
   */
  public static <T extends @Nullable Object> T runInTask(
      PythonWorkerConf conf, Function<TaskContext, T> action) {
    return THREAD_CONTEXT.get().runAction(conf, action);
  }

  private synchronized <T extends @Nullable Object> T runAction(
      PythonWorkerConf conf, Function<TaskContext, T> action) {
    if (!conf.equals(activeConf)) {
      completeActiveTask();
    }
    if (activeTask == null) {
      TaskContext task = SparkSessionUtils.createDriverTaskContext();
      activeTask = task;
      activeConf = conf;
      Thread idleMonitor = new Thread(() -> completeTaskWhenIdle(task), "elementwise-driver-task");
      idleMonitor.setDaemon(true);
      idleMonitor.start();
    }
    actionCount++;
    try {
      return action.apply(activeTask);
    } catch (Exception e) {
      completeActiveTask();
      throw SparkErrors.rethrow(SparkErrors.wrapForDriver(e));
    }
  }

  /** Blocks until a whole timeout passes with no action, then completes {@code task} if active. */
  @SuppressWarnings("ReferenceEquality")
  private synchronized void completeTaskWhenIdle(TaskContext task) {
    try {
      for (long previousCount = -1; activeTask == task && actionCount != previousCount; ) {
        previousCount = actionCount;
        wait(IDLE_TIMEOUT_MILLIS); // Releases the lock, so that actions can run.
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (activeTask == task) {
      completeActiveTask();
    }
  }

  private void completeActiveTask() {
    TaskContext task = activeTask;
    activeTask = null;
    if (task != null) {
      SparkSessionUtils.completeDriverTask(task);
    }
  }
}

package org.elementwise.dispatch;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.python.PythonFunction;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.TaskFailureListener;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.python.PythonWorkerClient;
import org.elementwise.python.WorkerConnection;
import org.elementwise.udf.PythonUdfDescriptor;
import org.elementwise.udf.UdfCallSite;

/**
 * Starts and tracks the Python workers and {@link UdfDispatcher}s of one task.
 *
 * <p>All UDFs of the task normally share one worker. A UDF gets another worker if it needs a
 * different interpreter, environment or configuration, or a broadcast or Python include (a file
 * from {@code addPyFile}) that the running workers were started without. A profiled iterator UDF
 * (one that takes an iterator of batches) always gets its own.
 */
public final class TaskWorkerRegistry {
  private static final Map<TaskContext, TaskWorkerRegistry> REGISTRY_BY_TASK =
      new ConcurrentHashMap<>();

  /**
   * A running worker and what it was started with.
   *
   * @param functions the functions whose broadcasts and Python includes the worker has received
   * @param isExclusive true if the worker serves only the call site that it was started for
   */
  private record WorkerHandle(
      PythonWorkerClient worker,
      PythonWorkerConf conf,
      List<PythonFunction> functions,
      boolean isExclusive) {}

  private final TaskContext task;
  private final List<PythonFunction> registeredFunctions = new ArrayList<>();
  private final List<WorkerHandle> workerHandles = new ArrayList<>();
  private final IdentityHashMap<UdfCallSite, PythonWorkerClient> workerByCallSite =
      new IdentityHashMap<>();
  private final IdentityHashMap<UdfCallSite, UdfDispatcher> dispatcherByCallSite =
      new IdentityHashMap<>();
  private final Set<UdfCallSite> acquiredCallSites =
      Collections.newSetFromMap(new IdentityHashMap<>());

  /**
   * Maps equal call sites to the first such instance. Spark may evaluate several copies of one
   * expression, which must share an iterator UDF's iterator rather than each start one.
   */
  private final Map<UdfCallSite, UdfCallSite> canonicalCallSites = new HashMap<>();

  private TaskWorkerRegistry(TaskContext task) {
    this.task = task;
  }

  /** Returns the registry of {@code task}, which is discarded when the task completes. */
  public static TaskWorkerRegistry of(TaskContext task) {
    TaskWorkerRegistry registry = REGISTRY_BY_TASK.get(task);
    if (registry == null) {
      registry = REGISTRY_BY_TASK.computeIfAbsent(task, TaskWorkerRegistry::new);
      task.addTaskCompletionListener((TaskCompletionListener) REGISTRY_BY_TASK::remove);
    }
    return registry;
  }

  /**
   * Declares that the task may call {@code udf}, so that workers that start later receive its
   * broadcasts and Python includes. They cannot be sent to a worker that is already running.
   */
  public synchronized void registerUdf(PythonUdfDescriptor udf) {
    registeredFunctions.add(udf.function());
  }

  /** Returns the dispatcher for {@code callSite}. It starts a worker when it first needs one. */
  public synchronized UdfDispatcher getDispatcher(UdfCallSite callSite, PythonWorkerConf conf) {
    return dispatcherByCallSite.computeIfAbsent(
        callSite,
        _ ->
            new UdfDispatcher(
                callSite,
                new LazyWorker(callSite, () -> getWorker(callSite, conf), this::hasWorkers),
                conf));
  }

  /** Returns the worker for {@code callSite}, and starts one if no running worker can serve it. */
  public synchronized PythonWorkerClient getWorker(UdfCallSite callSite, PythonWorkerConf conf) {
    PythonFunction function = callSite.udf().function();
    // A process can have only one active profiler, and an iterator UDF keeps its profiler active
    // while it waits for input.
    boolean isExclusive = callSite.udf().isIterator() && !conf.profiler().isEmpty();
    return workerByCallSite.computeIfAbsent(
        callSite,
        _ ->
            workerHandles.stream()
                .filter(handle -> !isExclusive && !handle.isExclusive())
                .filter(handle -> handle.conf().equals(conf) && canRunFunction(handle, function))
                .findFirst()
                .orElseGet(() -> startWorker(function, conf, isExclusive))
                .worker());
  }

  /**
   * Reserves {@code callSite} until {@link #finishCallSite}, and returns the instance to use.
   *
   * <p>One task can evaluate several partitions of an operator, as for {@code RDD.zip}, or when a
   * limit leaves a partition unfinished. If another partition has reserved {@code callSite}, this
   * returns a copy, so that the two share neither an iterator UDF's iterator nor the results that
   * the worker holds until they are fetched. Call sites are looked up by identity, so the copy has
   * its own state.
   */
  public synchronized UdfCallSite acquireCallSite(UdfCallSite callSite) {
    return acquiredCallSites.add(callSite)
        ? callSite
        : new UdfCallSite(
            callSite.udf(),
            callSite.resultId(),
            callSite.argumentTypes(),
            callSite.conversionMode());
  }

  /**
   * Releases {@code callSite}. For an iterator UDF, also ends its input, and throws any exception
   * that the UDF raises as it finishes.
   */
  public synchronized void finishCallSite(UdfCallSite callSite) {
    acquiredCallSites.remove(callSite);
    workerHandles.forEach(handle -> handle.worker().finishIterator(callSite));
  }

  /**
   * Like {@link #getDispatcher}, for a UDF call that Spark evaluates row by row, outside the
   * batching operator {@code ElementwiseExec}. Nothing signals the last row there, so an iterator
   * UDF is finished when the task completes successfully.
   */
  public synchronized UdfDispatcher getTaskScopedDispatcher(
      UdfCallSite callSite, PythonWorkerConf conf) {
    UdfCallSite canonicalCallSite =
        dispatcherByCallSite.containsKey(callSite)
            ? callSite
            : canonicalCallSites.computeIfAbsent(callSite, _ -> callSite);
    boolean isFirstUse = !dispatcherByCallSite.containsKey(canonicalCallSite);
    UdfDispatcher dispatcher = getDispatcher(canonicalCallSite, conf);
    if (isFirstUse && canonicalCallSite.udf().isIterator()) {
      var _ = getWorker(canonicalCallSite, conf);
      finishOnTaskSuccess(canonicalCallSite);
    }
    return dispatcher;
  }

  private synchronized boolean hasWorkers() {
    return !workerHandles.isEmpty();
  }

  /** Disconnects from all workers without waiting for their requests, so that Spark stops them. */
  public synchronized void abortWorkers() {
    workerHandles.forEach(handle -> handle.worker().close(/* isCancelled= */ true));
  }

  /**
   * Must be called after the worker has started. Completion listeners run in reverse order of
   * registration, so {@code callSite} is then finished before the worker is closed.
   */
  private void finishOnTaskSuccess(UdfCallSite callSite) {
    AtomicBoolean hasFailed = new AtomicBoolean(); // Spark 3.5.0 has no TaskContext.isFailed.
    task.addTaskFailureListener((TaskFailureListener) (_, _) -> hasFailed.set(true));
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            context -> {
              if (!hasFailed.get() && !context.isInterrupted()) {
                finishCallSite(callSite);
              }
            });
  }

  private WorkerHandle startWorker(
      PythonFunction function, PythonWorkerConf conf, boolean isExclusive) {
    List<PythonFunction> functions =
        Stream.concat(Stream.of(function), registeredFunctions.stream())
            .filter(candidate -> canShareProcess(function, candidate))
            .toList();
    PythonWorkerClient worker =
        new PythonWorkerClient(new WorkerConnection(functions, conf, task), conf);
    // Completion listeners run in reverse order of registration, so this one closes the worker
    // before the listener of Spark's Python runner would discard it as unfinished.
    task.addTaskCompletionListener(
        (TaskCompletionListener) context -> worker.close(context.isInterrupted()));
    WorkerHandle handle = new WorkerHandle(worker, conf, functions, isExclusive);
    workerHandles.add(handle);
    return handle;
  }

  private static boolean canRunFunction(WorkerHandle handle, PythonFunction function) {
    Set<Object> availableDependencies =
        handle.functions().stream()
            .flatMap(TaskWorkerRegistry::getDependencies)
            .collect(Collectors.toSet());
    return canShareProcess(handle.functions().get(0), function)
        && getDependencies(function).allMatch(availableDependencies::contains);
  }

  /** Returns the names of the function's Python includes and the IDs of its broadcasts. */
  private static Stream<Object> getDependencies(PythonFunction function) {
    return Stream.concat(
        function.pythonIncludes().stream(),
        function.broadcastVars().stream().map(broadcast -> broadcast.id()));
  }

  private static boolean canShareProcess(PythonFunction left, PythonFunction right) {
    return left.pythonExec().equals(right.pythonExec()) && left.envVars().equals(right.envVars());
  }
}

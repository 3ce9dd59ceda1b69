package org.elementwise.compiler.types;

import org.apache.spark.TaskContext;

/**
 * Bounds the time and heap of one call of a compiled UDF, and checks for task cancellation. Costs
 * are in units of about one allocated byte. A call that exceeds the budget {@linkplain Fallback
 * falls back} to Python, whose process has its own memory and can be killed.
 */
public final class ExecutionBudget {
  /** The cost of one item of a collection. */
  public static final long ITEM_COST = 16;

  public static final long LOOP_ITERATION_COST = 64;

  private static final long MAX_COST_PER_CALL = 1 << 24;

  /** The cost that accumulates between two checks for an exceeded budget and a cancelled task. */
  private static final long CHECK_INTERVAL_COST = 1 << 14;

  private static final int MAX_RECOPIED_CHARACTERS = 1 << 16;

  private long recopiedCharacterCount;
  private long totalCost;
  private long nextCheckCost = CHECK_INTERVAL_COST;

  /** The value of {@link #totalCost} above which the current call falls back. */
  private long maxTotalCost;

  /** Returns the cost of all calls so far. */
  public long getTotalCost() {
    return totalCost;
  }

  public void startCall() {
    maxTotalCost = totalCost + MAX_COST_PER_CALL;
    recopiedCharacterCount = 0;
    chargeCost(LOOP_ITERATION_COST); // So that calls with no loop also check for cancellation.
  }

  /**
   * Counts the characters that a string append, {@code prefix += suffix}, copies in a loop. CPython
   * appends in place, but Java copies the prefix, so a call that copies over {@link
   * #MAX_RECOPIED_CHARACTERS} is faster in Python.
   */
  public void chargeAppend(int prefixLength) {
    recopiedCharacterCount += prefixLength;
    Fallback.require(recopiedCharacterCount <= MAX_RECOPIED_CHARACTERS);
  }

  /** Adds {@code cost}, and throws if a periodic check finds the call over budget or cancelled. */
  public void chargeCost(long cost) {
    totalCost += cost;
    if (totalCost > nextCheckCost) {
      nextCheckCost = totalCost + CHECK_INTERVAL_COST;
      throwIfTaskCancelled();
      Fallback.require(totalCost <= maxTotalCost);
    }
  }

  /** Throws Spark's {@code TaskKilledException} if the current task has been cancelled. */
  public void throwIfTaskCancelled() {
    TaskContext taskContext = TaskContext.get();
    if (taskContext != null) {
      taskContext.killTaskIfInterrupted();
    }
  }
}

package org.elementwise.dispatch;

/**
 * Suspends the use of a UDF's compiled JVM code when so many rows fall back that trying it costs
 * more than it saves. A row <i>falls back</i>, and is evaluated in Python, if the compiled code
 * cannot reproduce Python's result for it.
 *
 * <p>A backoff period is measured in rows, and each is twice as long as the previous one. Compiled
 * code is retried after each period, because later rows may have different values.
 */
public final class FallbackBackoff {
  private static final int MIN_SAMPLE_ROWS = 64;

  /**
   * The sample is the recent rows over which the fallback rate is measured. It is reset when it
   * exceeds this size, so that old rows cannot hide a rise in the fallback rate.
   */
  private static final int MAX_SAMPLE_ROWS = 4096;

  private static final int INITIAL_BACKOFF_ROWS = 8192;

  private long sampledRowCount;
  private long sampledFallbackCount;
  private long remainingBackoffRows;
  private long nextBackoffRows = INITIAL_BACKOFF_ROWS;

  /**
   * Returns true during a backoff period, and subtracts {@code rowCount} from the rows left in it.
   * The caller then sends those rows to Python without trying compiled code.
   */
  public boolean consumeBackoff(long rowCount) {
    boolean isBackingOff = remainingBackoffRows > 0;
    remainingBackoffRows -= isBackingOff ? rowCount : 0;
    return isBackingOff;
  }

  /**
   * Returns true if the sample, together with {@code rowCount} unrecorded rows of which {@code
   * fallbackCount} fell back, has at least 64 rows and a fallback rate over 25%.
   */
  boolean exceedsFallbackRate(int rowCount, int fallbackCount) {
    long totalRowCount = sampledRowCount + rowCount;
    return totalRowCount >= MIN_SAMPLE_ROWS
        && 4 * (sampledFallbackCount + fallbackCount) > totalRowCount;
  }

  /** Adds {@code rowCount} rows to the sample, of which {@code fallbackCount} fell back. */
  void recordSample(int rowCount, int fallbackCount) {
    boolean isSampleFull = sampledRowCount + rowCount > MAX_SAMPLE_ROWS;
    sampledRowCount = isSampleFull ? 0 : sampledRowCount + rowCount;
    sampledFallbackCount = isSampleFull ? 0 : sampledFallbackCount + fallbackCount;
  }

  /** Starts the next backoff period, and discards the sample. */
  public void startBackoff() {
    sampledRowCount = 0;
    sampledFallbackCount = 0;
    remainingBackoffRows = nextBackoffRows;
    nextBackoffRows *= 2;
  }
}

package org.elementwise.compiler.types;

import java.util.Arrays;
import java.util.List;

/**
 * The local time zone of the Python worker, as the worker measured it, since the JVM may have
 * another zone or another version of its rules. A conversion {@linkplain Fallback falls back} to
 * Python outside the measured period, and for a local time that is repeated or skipped.
 */
public final class LocalZone implements PyObject {
  /** The start of each interval with a constant offset, followed by the end of the last. */
  private final long[] boundaryMicros;

  private final long[] offsetMicros;

  /** Both lists are in seconds. {@code boundaries} count from 1970, and have one more item. */
  public LocalZone(List<?> boundaries, List<?> offsets) {
    boundaryMicros = toMicros(boundaries);
    offsetMicros = toMicros(offsets);
  }

  private static long[] toMicros(List<?> seconds) {
    return seconds.stream()
        .mapToLong(value -> (Long) value * PyDateTime.MICROS_PER_SECOND)
        .toArray();
  }

  /** Returns the naive local datetime at {@code epochMicros}. */
  public PyDateTime toLocalDateTime(long epochMicros) {
    long localMicros = epochMicros + getOffset(epochMicros);
    Fallback.require(resolveLocalMicros(localMicros) == epochMicros);
    return PyDateTime.ofEpochMicros(localMicros, null);
  }

  /** Returns the microseconds since 1970. A naive {@code dateTime} is in this zone. */
  public long toEpochMicros(PyDateTime dateTime) {
    long micros = dateTime.toEpochMicros();
    return dateTime.timezone() == null ? resolveLocalMicros(micros) : micros;
  }

  private long resolveLocalMicros(long localMicros) {
    long earlierOffset = getOffset(localMicros - PyTimedelta.MICROS_PER_DAY);
    long laterOffset = getOffset(localMicros + PyTimedelta.MICROS_PER_DAY);
    if (earlierOffset == laterOffset) {
      return localMicros - earlierOffset;
    }
    boolean isEarlierValid = getOffset(localMicros - earlierOffset) == earlierOffset;
    boolean isLaterValid = getOffset(localMicros - laterOffset) == laterOffset;
    Fallback.require(isEarlierValid != isLaterValid);
    return localMicros - (isEarlierValid ? earlierOffset : laterOffset);
  }

  private long getOffset(long epochMicros) {
    int searchResult = Arrays.binarySearch(boundaryMicros, epochMicros);
    int intervalIndex = searchResult >= 0 ? searchResult : ~searchResult - 1;
    Fallback.require(intervalIndex >= 0 && intervalIndex < offsetMicros.length);
    return offsetMicros[intervalIndex];
  }
}

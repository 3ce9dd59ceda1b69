package org.elementwise.compiler.intrinsics;

import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDate;
import org.elementwise.compiler.types.PyDateTime;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PyTimedelta;
import org.elementwise.compiler.types.PyTimezone;
import org.jspecify.annotations.Nullable;

/** {@linkplain Intrinsic Intrinsics} for {@code timedelta}, and for arithmetic on dates. */
public final class TimedeltaOps {
  private static final long MICROS_PER_MINUTE = 60 * PyDateTime.MICROS_PER_SECOND;

  private TimedeltaOps() {}

  @Intrinsic(
      value = "timedelta",
      keywords = {
        "days=",
        "seconds=",
        "microseconds=",
        "milliseconds=",
        "minutes=",
        "hours=",
        "weeks="
      })
  public static PyTimedelta createTimedelta(
      @Nullable Object days,
      @Nullable Object seconds,
      @Nullable Object microseconds,
      @Nullable Object milliseconds,
      @Nullable Object minutes,
      @Nullable Object hours,
      @Nullable Object weeks) {
    long micros = addUnits(0, days, PyTimedelta.MICROS_PER_DAY);
    micros = addUnits(micros, seconds, PyDateTime.MICROS_PER_SECOND);
    micros = addUnits(micros, microseconds, 1);
    micros = addUnits(micros, milliseconds, 1000);
    micros = addUnits(micros, minutes, MICROS_PER_MINUTE);
    micros = addUnits(micros, hours, 60 * MICROS_PER_MINUTE);
    return new PyTimedelta(addUnits(micros, weeks, 7 * PyTimedelta.MICROS_PER_DAY));
  }

  /**
   * Splits a float as CPython does. {@linkplain Fallback Falls back} to Python if that leaves a
   * fraction of a microsecond.
   */
  private static long addUnits(long micros, @Nullable Object unitCount, long microsPerUnit) {
    if (unitCount instanceof Double number) {
      Fallback.require(Double.isFinite(number));
      long wholeUnits = PyNumbers.truncateToLong(number);
      double fractionMicros = (number - wholeUnits) * microsPerUnit;
      Fallback.require(PyNumbers.isIntegral(fractionMicros));
      return addUnits(NumberOps.add(micros, (long) fractionMicros), wholeUnits, microsPerUnit);
    }
    return NumberOps.add(micros, NumberOps.multiply(Omitted.toLong(unitCount, 0), microsPerUnit));
  }

  @Intrinsic("timezone")
  public static PyTimezone createTimezone(PyTimedelta offset) {
    Fallback.require(offset.micros() % MICROS_PER_MINUTE == 0);
    return PyTimezone.ofMinutes(offset.micros() / MICROS_PER_MINUTE);
  }

  @Intrinsic("timedelta.total_seconds")
  public static double getTotalSeconds(PyTimedelta timedelta) {
    return PyNumbers.toExactDouble(timedelta.micros()) / PyDateTime.MICROS_PER_SECOND;
  }

  @Intrinsic({"+", "+="})
  public static PyTimedelta add(PyTimedelta left, PyTimedelta right) {
    return new PyTimedelta(NumberOps.add(left.micros(), right.micros()));
  }

  @Intrinsic({"+", "+="})
  public static PyDate add(PyDate date, PyTimedelta timedelta) {
    return new PyDate(date.value().plusDays(timedelta.getDays()));
  }

  @Intrinsic({"+", "+="})
  public static PyDateTime add(PyDateTime dateTime, PyTimedelta timedelta) {
    return PyDateTime.ofEpochMicros(
        NumberOps.add(dateTime.toEpochMicros(), timedelta.micros()), dateTime.timezone());
  }

  @Intrinsic({"-", "-="})
  public static PyTimedelta subtract(PyTimedelta left, PyTimedelta right) {
    return add(left, negate(right));
  }

  @Intrinsic({"-", "-="})
  public static PyDate subtract(PyDate date, PyTimedelta timedelta) {
    return new PyDate(date.value().minusDays(timedelta.getDays()));
  }

  @Intrinsic({"-", "-="})
  public static PyDateTime subtract(PyDateTime dateTime, PyTimedelta timedelta) {
    return add(dateTime, negate(timedelta));
  }

  @Intrinsic({"-", "-="})
  public static PyTimedelta subtract(PyDate left, PyDate right) {
    return new PyTimedelta(
        (left.value().toEpochDay() - right.value().toEpochDay()) * PyTimedelta.MICROS_PER_DAY);
  }

  @Intrinsic({"-", "-="})
  public static PyTimedelta subtract(PyDateTime left, PyDateTime right) {
    return new PyTimedelta(left.getMicrosSince(right));
  }

  @Intrinsic("unary -")
  public static PyTimedelta negate(PyTimedelta timedelta) {
    return new PyTimedelta(NumberOps.negate(timedelta.micros()));
  }

  @Intrinsic("abs")
  public static PyTimedelta abs(PyTimedelta timedelta) {
    return new PyTimedelta(NumberOps.abs(timedelta.micros()));
  }

  @Intrinsic({"*", "*="})
  public static PyTimedelta multiply(PyTimedelta timedelta, long factor) {
    return new PyTimedelta(NumberOps.multiply(timedelta.micros(), factor));
  }

  @Intrinsic("*")
  public static PyTimedelta multiply(long factor, PyTimedelta timedelta) {
    return multiply(timedelta, factor);
  }

  @Intrinsic("/")
  public static double divide(PyTimedelta dividend, PyTimedelta divisor) {
    return NumberOps.divide(
        PyNumbers.toExactDouble(dividend.micros()), PyNumbers.toExactDouble(divisor.micros()));
  }

  @Intrinsic("//")
  public static long floorDivide(PyTimedelta dividend, PyTimedelta divisor) {
    return NumberOps.floorDivide(dividend.micros(), divisor.micros());
  }
}

package org.elementwise.compiler.intrinsics;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.stream.DoubleStream;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyNumbers;

/**
 * {@linkplain Intrinsic Intrinsics} that round a number to an integer or to decimal places. As in
 * Python, rounding uses the exact binary value of a float, and a tie rounds to even.
 */
public final class RoundingOps {
  /** A double represents every integer with up to this many decimal digits exactly. */
  static final int MAX_EXACT_DIGITS = 15;

  /** 10^0 to 10^22, which are the powers of ten that a double represents exactly. */
  static final double[] POWERS_OF_TEN =
      DoubleStream.iterate(1, power -> power * 10).limit(23).toArray();

  private RoundingOps() {}

  @Intrinsic({"int", "math.trunc"})
  public static long truncate(double value) {
    return PyNumbers.truncateToLong(value);
  }

  @Intrinsic("math.floor")
  public static long floor(double value) {
    return PyNumbers.truncateToLong(Math.floor(value));
  }

  @Intrinsic("math.ceil")
  public static long ceil(double value) {
    return PyNumbers.truncateToLong(Math.ceil(value));
  }

  @Intrinsic("round")
  public static long round(double value) {
    return PyNumbers.truncateToLong(Math.rint(value));
  }

  @Intrinsic(value = "round", keywords = "ndigits")
  public static double round(double value, long decimalPlaces) {
    if (!Double.isFinite(value)) {
      return value;
    }
    double unscaledValue = (double) scaleAndRound(Math.abs(value), decimalPlaces);
    return Math.copySign(
        decimalPlaces >= 0
            ? unscaledValue / POWERS_OF_TEN[(int) decimalPlaces]
            : unscaledValue * POWERS_OF_TEN[(int) -decimalPlaces],
        value);
  }

  @Intrinsic(value = "round", keywords = "ndigits")
  public static long round(long value, long decimalPlaces) {
    Fallback.require(decimalPlaces > -POWERS_OF_TEN.length);
    return decimalPlaces >= 0
        ? value
        : BigDecimal.valueOf(value)
            .setScale((int) decimalPlaces, RoundingMode.HALF_EVEN)
            .longValueExact();
  }

  /**
   * Returns {@code magnitude * 10^decimalPlaces}, rounded to an integer. {@code magnitude} must not
   * be negative. {@linkplain Fallback Falls back} to Python if the product has over {@link
   * #MAX_EXACT_DIGITS} digits.
   */
  static long scaleAndRound(double magnitude, long decimalPlaces) {
    Fallback.require(-POWERS_OF_TEN.length < decimalPlaces && decimalPlaces < POWERS_OF_TEN.length);
    double scaled =
        decimalPlaces >= 0
            ? magnitude * POWERS_OF_TEN[(int) decimalPlaces]
            : magnitude / POWERS_OF_TEN[(int) -decimalPlaces];
    Fallback.require(scaled < POWERS_OF_TEN[MAX_EXACT_DIGITS]);
    // The scaling is monotonic, and each n + 0.5 in this range is a double. So its rounding error
    // can move a value onto a tie but not across one, and only a tie needs exact arithmetic.
    double nearest = Math.rint(scaled);
    return Math.abs(scaled - nearest) != 0.5
        ? (long) nearest
        : new BigDecimal(magnitude)
            .setScale((int) decimalPlaces, RoundingMode.HALF_EVEN)
            .unscaledValue()
            .longValue();
  }
}

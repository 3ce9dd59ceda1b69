package org.elementwise.compiler.intrinsics;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import org.elementwise.compiler.types.Fallback;

/**
 * Formats a float as Python's {@code repr} does: as the shortest decimal that parses back to it.
 * Before Java 19, {@link Double#toString} may write more digits than that.
 */
final class FloatRepr {
  private static final int MAX_DIGITS = 17;

  /** Python writes an exponent outside this range. */
  private static final double MIN_PLAIN_MAGNITUDE = 1e-4;

  private static final double MAX_PLAIN_MAGNITUDE = 1e16;

  private FloatRepr() {}

  static String formatShortest(double value) {
    if (Double.isNaN(value)) {
      return "nan";
    }
    double magnitude = Math.abs(value);
    return StringFormatting.formatSign(value)
        + (Double.isInfinite(value) ? "inf" : formatMagnitude(magnitude));
  }

  private static String formatMagnitude(double magnitude) {
    boolean isPlain =
        magnitude == 0 || (magnitude >= MIN_PLAIN_MAGNITUDE && magnitude < MAX_PLAIN_MAGNITUDE);
    double[] powers = RoundingOps.POWERS_OF_TEN;
    for (int decimalPlaces = 0;
        isPlain && magnitude * powers[decimalPlaces] < powers[RoundingOps.MAX_EXACT_DIGITS];
        decimalPlaces++) {
      long unscaledValue = (long) Math.rint(magnitude * powers[decimalPlaces]);
      if (unscaledValue / powers[decimalPlaces] == magnitude) {
        return StringFormatting.formatFixedPoint(unscaledValue, decimalPlaces)
            + (decimalPlaces == 0 ? ".0" : "");
      }
    }
    BigDecimal shortest = findShortestDecimal(magnitude);
    if (isPlain) {
      return shortest.toPlainString() + (shortest.scale() <= 0 ? ".0" : "");
    }
    int exponent = shortest.precision() - 1 - shortest.scale();
    return shortest.movePointLeft(exponent).toPlainString()
        + (exponent < 0 ? "e-" : "e+")
        + StringOps.zfill(Integer.toString(Math.abs(exponent)), 2);
  }

  /**
   * {@linkplain Fallback Falls back} to Python for a subnormal number, which may have fewer digits
   * than this tries, and for a power of two, whose shortest decimal may not be the nearest one.
   */
  private static BigDecimal findShortestDecimal(double magnitude) {
    Fallback.require(magnitude >= Double.MIN_NORMAL);
    BigDecimal exactValue = new BigDecimal(magnitude);
    for (int digitCount = RoundingOps.MAX_EXACT_DIGITS; ; digitCount++) {
      BigDecimal rounded = exactValue.round(new MathContext(digitCount, RoundingMode.HALF_EVEN));
      if (Double.parseDouble(rounded.toString()) == magnitude) {
        return rounded.stripTrailingZeros();
      }
      boolean isPowerOfTwo = magnitude == Math.scalb(1.0, Math.getExponent(magnitude));
      Fallback.require(
          digitCount < MAX_DIGITS && !(isPowerOfTwo && digitCount > RoundingOps.MAX_EXACT_DIGITS));
    }
  }
}

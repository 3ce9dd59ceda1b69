package org.elementwise.compiler.intrinsics;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDecimal;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code decimal.Decimal}, in Python's default context, which
 * the frontend checks. A result that would be a negative zero {@linkplain Fallback falls back} to
 * Python.
 */
public final class DecimalOps {
  private static final MathContext CONTEXT = new MathContext(28, RoundingMode.HALF_EVEN);

  private DecimalOps() {}

  @Intrinsic("Decimal")
  public static PyDecimal parseDecimal(String string) {
    String literal = StringOps.strip(string, NumberParsing.WHITESPACE);
    if (!NumberParsing.isDecimalLiteral(literal)) {
      String lowercaseLiteral = literal.toLowerCase(Locale.ROOT);
      Fallback.require(!lowercaseLiteral.contains("nan") && !lowercaseLiteral.contains("inf"));
      throw NumberParsing.rejectLiteral(literal, ErrorClass.INVALID_OPERATION);
    }
    return createDecimal(new BigDecimal(literal), literal.charAt(0) == '-');
  }

  @Intrinsic("Decimal")
  public static PyDecimal convertFloat(double value) {
    Fallback.require(Double.isFinite(value));
    return createDecimal(new BigDecimal(value), Math.copySign(1, value) < 0);
  }

  @Intrinsic("Decimal")
  public static PyDecimal convertNumber(@Nullable Object value) {
    return new PyDecimal(PyDecimal.toBigDecimal(value));
  }

  @Intrinsic({"+", "+="})
  public static PyDecimal add(PyDecimal left, @Nullable Object right) {
    return addRounded(left.value(), PyDecimal.toBigDecimal(right));
  }

  @Intrinsic({"+", "+="})
  public static PyDecimal add(long left, PyDecimal right) {
    return addRounded(BigDecimal.valueOf(left), right.value());
  }

  @Intrinsic({"-", "-="})
  public static PyDecimal subtract(PyDecimal left, @Nullable Object right) {
    return subtractRounded(left.value(), PyDecimal.toBigDecimal(right));
  }

  @Intrinsic({"-", "-="})
  public static PyDecimal subtract(long left, PyDecimal right) {
    return subtractRounded(BigDecimal.valueOf(left), right.value());
  }

  @Intrinsic({"*", "*="})
  public static PyDecimal multiply(PyDecimal left, @Nullable Object right) {
    return multiplyRounded(left.value(), PyDecimal.toBigDecimal(right));
  }

  @Intrinsic({"*", "*="})
  public static PyDecimal multiply(long left, PyDecimal right) {
    return multiplyRounded(BigDecimal.valueOf(left), right.value());
  }

  @Intrinsic({"/", "/="})
  public static PyDecimal divide(PyDecimal left, @Nullable Object right) {
    return divideRounded(left.value(), PyDecimal.toBigDecimal(right));
  }

  @Intrinsic({"/", "/="})
  public static PyDecimal divide(long left, PyDecimal right) {
    return divideRounded(BigDecimal.valueOf(left), right.value());
  }

  static PyDecimal sum(List<?> items) {
    PyDecimal total = new PyDecimal(BigDecimal.ZERO);
    for (Object item : items) {
      total = add(total, item);
    }
    return total;
  }

  @Intrinsic("unary -")
  public static PyDecimal negate(PyDecimal decimal) {
    return new PyDecimal(decimal.value().negate(CONTEXT));
  }

  @Intrinsic("abs")
  public static PyDecimal abs(PyDecimal decimal) {
    return new PyDecimal(decimal.value().abs(CONTEXT));
  }

  @Intrinsic(
      value = "Decimal.quantize",
      keywords = {"exp", "rounding="})
  public static PyDecimal quantize(
      PyDecimal decimal, PyDecimal exponent, @Nullable Object rounding) {
    return rescale(decimal, exponent.value().scale(), toRoundingMode(rounding));
  }

  @Intrinsic(value = "round", keywords = "ndigits")
  public static PyDecimal round(PyDecimal decimal, long decimalPlaces) {
    Fallback.require(
        -PyDecimal.MAX_EXPONENT <= decimalPlaces && decimalPlaces <= PyDecimal.MAX_EXPONENT);
    return rescale(decimal, (int) decimalPlaces, RoundingMode.HALF_EVEN);
  }

  @Intrinsic("round")
  public static long round(PyDecimal decimal) {
    return decimal.value().setScale(0, RoundingMode.HALF_EVEN).longValueExact();
  }

  @Intrinsic("int")
  public static long truncate(PyDecimal decimal) {
    return decimal.value().setScale(0, RoundingMode.DOWN).longValueExact();
  }

  /** Before Java 21, {@link BigDecimal#doubleValue} does not always round correctly. */
  @Intrinsic("float")
  public static double toFloat(PyDecimal decimal) {
    BigDecimal value = decimal.value();
    boolean hasExactOperands =
        value.precision() <= RoundingOps.MAX_EXACT_DIGITS
            && value.scale() >= 0
            && value.scale() < RoundingOps.POWERS_OF_TEN.length;
    return hasExactOperands
        ? value.scaleByPowerOfTen(value.scale()).longValue()
            / RoundingOps.POWERS_OF_TEN[value.scale()]
        : Double.parseDouble(value.toString());
  }

  @Intrinsic("Decimal.normalize")
  public static PyDecimal normalize(PyDecimal decimal) {
    return new PyDecimal(decimal.value().round(CONTEXT).stripTrailingZeros());
  }

  @Intrinsic({"Decimal.is_nan", "Decimal.is_infinite"})
  public static boolean isSpecialValue(PyDecimal unused) {
    return false;
  }

  @Intrinsic("Decimal.is_finite")
  public static boolean isFinite(PyDecimal unused) {
    return true;
  }

  private static PyDecimal addRounded(BigDecimal left, BigDecimal right) {
    return new PyDecimal(left.add(right).round(CONTEXT));
  }

  private static PyDecimal subtractRounded(BigDecimal left, BigDecimal right) {
    return new PyDecimal(left.subtract(right).round(CONTEXT));
  }

  private static PyDecimal multiplyRounded(BigDecimal left, BigDecimal right) {
    return createDecimal(
        left.multiply(right).round(CONTEXT), left.signum() < 0 || right.signum() < 0);
  }

  private static PyDecimal divideRounded(BigDecimal dividend, BigDecimal divisor) {
    Fallback.require(divisor.signum() != 0);
    return createDecimal(dividend.divide(divisor, CONTEXT), divisor.signum() < 0);
  }

  private static PyDecimal rescale(PyDecimal decimal, int scale, RoundingMode mode) {
    BigDecimal result = decimal.value().setScale(scale, mode);
    ErrorClass.INVALID_OPERATION.raiseIf(result.precision() > CONTEXT.getPrecision());
    return createDecimal(result, decimal.value().signum() < 0);
  }

  /** {@code isNegativeIfZero} says whether a zero would be -0 in Python, which BigDecimal lacks. */
  private static PyDecimal createDecimal(BigDecimal value, boolean isNegativeIfZero) {
    Fallback.require(!isNegativeIfZero || value.signum() != 0);
    return new PyDecimal(value);
  }

  /** The constants of the {@code decimal} module are strings. */
  private static RoundingMode toRoundingMode(@Nullable Object rounding) {
    return switch (rounding == null
        ? "ROUND_HALF_EVEN"
        : Omitted.toString(rounding, "ROUND_HALF_EVEN")) {
      case "ROUND_HALF_EVEN" -> RoundingMode.HALF_EVEN;
      case "ROUND_HALF_UP" -> RoundingMode.HALF_UP;
      case "ROUND_HALF_DOWN" -> RoundingMode.HALF_DOWN;
      case "ROUND_UP" -> RoundingMode.UP;
      case "ROUND_DOWN" -> RoundingMode.DOWN;
      case "ROUND_CEILING" -> RoundingMode.CEILING;
      case "ROUND_FLOOR" -> RoundingMode.FLOOR;
      default -> throw Fallback.getException();
    };
  }
}

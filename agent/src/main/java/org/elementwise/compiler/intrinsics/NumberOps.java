package org.elementwise.compiler.intrinsics;

import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PyTuple;

/**
 * {@linkplain Intrinsic Intrinsics} for arithmetic, bit operations and the {@code math} module. An
 * int is a {@code long}, and a result that overflows it {@linkplain Fallback falls back} to Python.
 * The overflow checks do not use {@link Math#addExact} and its relatives, whose exceptions take
 * microseconds to throw.
 */
public final class NumberOps {
  /**
   * If the product of two longs, computed in floating point, is below this magnitude, the exact
   * product fits in a long. The margin below 2^63 exceeds the rounding error.
   */
  private static final double MAX_SAFE_PRODUCT = 0x1p63 - 0x1p13;

  private NumberOps() {}

  @Intrinsic(
      value = {"+", "+="},
      widensOperands = true)
  public static long add(long left, long right) {
    long sum = left + right;
    // The sum has overflowed if its sign differs from that of both operands.
    Fallback.require(((left ^ sum) & (right ^ sum)) >= 0);
    return sum;
  }

  @Intrinsic(
      value = {"+", "+="},
      widensOperands = true)
  public static double add(double left, double right) {
    return left + right;
  }

  @Intrinsic(
      value = {"-", "-="},
      widensOperands = true)
  public static long subtract(long left, long right) {
    long difference = left - right;
    // The difference has overflowed if the sign of `left` differs from both other signs.
    Fallback.require(((left ^ right) & (left ^ difference)) >= 0);
    return difference;
  }

  @Intrinsic(
      value = {"-", "-="},
      widensOperands = true)
  public static double subtract(double left, double right) {
    return left - right;
  }

  @Intrinsic(
      value = {"*", "*="},
      widensOperands = true)
  public static long multiply(long left, long right) {
    Fallback.require(Math.abs((double) left * (double) right) < MAX_SAFE_PRODUCT);
    return left * right;
  }

  @Intrinsic(
      value = {"*", "*="},
      widensOperands = true)
  public static double multiply(double left, double right) {
    return left * right;
  }

  @Intrinsic(
      value = {"/", "/="},
      widensOperands = true)
  public static double divide(double dividend, double divisor) {
    requireDivisor(divisor);
    return dividend / divisor;
  }

  @Intrinsic(
      value = {"//", "//="},
      widensOperands = true)
  public static long floorDivide(long dividend, long divisor) {
    requireDivisor((double) divisor);
    Fallback.require(dividend != Long.MIN_VALUE);
    return Math.floorDiv(dividend, divisor);
  }

  /** Uses CPython's algorithm, whose result can differ from that of flooring the quotient. */
  @Intrinsic(
      value = {"//", "//="},
      widensOperands = true)
  public static double floorDivide(double dividend, double divisor) {
    requireDivisor(divisor);
    Fallback.require(Double.isFinite(dividend) && Double.isFinite(divisor));
    double remainder = dividend % divisor;
    boolean haveOppositeSigns = remainder != 0 && (remainder < 0) != (divisor < 0);
    double quotient = (dividend - remainder) / divisor - (haveOppositeSigns ? 1 : 0);
    if (quotient == 0) {
      return Math.copySign(0.0, dividend / divisor);
    }
    // The quotient is an integer apart from rounding error, so return the nearest one.
    double floor = Math.floor(quotient);
    return quotient - floor > 0.5 ? floor + 1 : floor;
  }

  @Intrinsic(
      value = {"%", "%="},
      widensOperands = true)
  public static long modulo(long dividend, long divisor) {
    requireDivisor((double) divisor);
    return Math.floorMod(dividend, divisor);
  }

  /** The result has the sign of {@code divisor}, whereas Java's has that of {@code dividend}. */
  @Intrinsic(
      value = {"%", "%="},
      widensOperands = true)
  public static double modulo(double dividend, double divisor) {
    requireDivisor(divisor);
    Fallback.require(Double.isFinite(dividend) && Double.isFinite(divisor));
    double remainder = dividend % divisor;
    if (remainder == 0) {
      return Math.copySign(0.0, divisor);
    }
    return (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
  }

  private static void requireDivisor(double divisor) {
    ErrorClass.ZERO_DIVISION_ERROR.raiseIf(divisor == 0);
  }

  /**
   * Has no overload for floats: CPython calls the C library's {@code pow}, from which {@link
   * Math#pow} can differ in the last bit.
   */
  @Intrinsic(
      value = {"**", "**=", "pow"},
      widensOperands = true)
  public static long pow(long base, long exponent) {
    Fallback.require(exponent >= 0 && exponent < Long.SIZE);
    long result = 1;
    for (long i = 0; i < exponent; i++) {
      result = multiply(result, base);
    }
    return result;
  }

  @Intrinsic(value = "divmod", widensOperands = true)
  public static PyTuple divmod(long dividend, long divisor) {
    return new PyTuple(floorDivide(dividend, divisor), modulo(dividend, divisor));
  }

  @Intrinsic(value = "unary -", widensOperands = true)
  public static long negate(long value) {
    return subtract(0, value);
  }

  @Intrinsic("unary -")
  public static double negate(double value) {
    return -value;
  }

  @Intrinsic(
      value = {"unary +", "int", "round", "math.floor", "math.ceil", "math.trunc"},
      widensOperands = true)
  public static long identity(long value) {
    return value;
  }

  @Intrinsic({"unary +", "float"})
  public static double identity(double value) {
    return value;
  }

  /** Rounds {@code value} to the nearest double, as Python does. */
  @Intrinsic(value = "float", widensOperands = true)
  public static double toFloat(long value) {
    return (double) value;
  }

  @Intrinsic(value = "abs", widensOperands = true)
  public static long abs(long value) {
    return value < 0 ? negate(value) : value;
  }

  @Intrinsic(
      value = {"abs", "math.fabs"},
      widensOperands = true)
  public static double abs(double value) {
    return Math.abs(value);
  }

  @Intrinsic({"&", "&="})
  public static boolean and(boolean left, boolean right) {
    return left && right;
  }

  @Intrinsic(
      value = {"&", "&="},
      widensOperands = true)
  public static long and(long left, long right) {
    return left & right;
  }

  @Intrinsic({"|", "|="})
  public static boolean or(boolean left, boolean right) {
    return left || right;
  }

  @Intrinsic(
      value = {"|", "|="},
      widensOperands = true)
  public static long or(long left, long right) {
    return left | right;
  }

  @Intrinsic({"^", "^="})
  public static boolean xor(boolean left, boolean right) {
    return left != right;
  }

  @Intrinsic(
      value = {"^", "^="},
      widensOperands = true)
  public static long xor(long left, long right) {
    return left ^ right;
  }

  @Intrinsic("~")
  public static long invert(long value) {
    return ~value;
  }

  @Intrinsic(
      value = {"<<", "<<="},
      widensOperands = true)
  public static long shiftLeft(long value, long bitCount) {
    Fallback.require(
        bitCount >= 0 && bitCount < Long.SIZE && value << bitCount >> bitCount == value);
    return value << bitCount;
  }

  @Intrinsic(
      value = {">>", ">>="},
      widensOperands = true)
  public static long shiftRight(long value, long bitCount) {
    Fallback.require(bitCount >= 0);
    // Java would take the shift distance modulo 64.
    return value >> Math.min(bitCount, Long.SIZE - 1);
  }

  @Intrinsic(value = "math.sqrt", widensOperands = true)
  public static double sqrt(double value) {
    ErrorClass.VALUE_ERROR.raiseIf(value < 0);
    return Math.sqrt(value);
  }

  @Intrinsic(value = "math.radians", widensOperands = true)
  public static double toRadians(double degrees) {
    return degrees * (Math.PI / 180);
  }

  @Intrinsic(value = "math.degrees", widensOperands = true)
  public static double toDegrees(double radians) {
    return radians * (180 / Math.PI);
  }

  @Intrinsic(value = "math.isnan", widensOperands = true)
  public static boolean isNan(double value) {
    return Double.isNaN(value);
  }

  @Intrinsic(value = "math.isinf", widensOperands = true)
  public static boolean isInfinite(double value) {
    return Double.isInfinite(value);
  }

  @Intrinsic(value = "math.isfinite", widensOperands = true)
  public static boolean isFinite(double value) {
    return Double.isFinite(value);
  }

  @Intrinsic(value = "math.copysign", widensOperands = true)
  public static double copySign(double magnitude, double sign) {
    Fallback.require(!Double.isNaN(sign)); // Java does not keep the sign of a NaN.
    return Math.copySign(magnitude, sign);
  }

  @Intrinsic(value = "divmod", widensOperands = true)
  public static PyTuple divmod(double dividend, double divisor) {
    return new PyTuple(floorDivide(dividend, divisor), modulo(dividend, divisor));
  }

  @Intrinsic("float.is_integer")
  public static boolean isInteger(double value) {
    return PyNumbers.isIntegral(value);
  }
}

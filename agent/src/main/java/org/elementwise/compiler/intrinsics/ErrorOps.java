package org.elementwise.compiler.intrinsics;

import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.NumpyArray;
import org.elementwise.compiler.types.PyError;
import org.elementwise.compiler.types.PyTuple;
import org.elementwise.compiler.types.PyVector;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code raise} and {@code except}, and for the errors that
 * None causes. A {@code Void} parameter accepts only None.
 */
public final class ErrorOps {
  private ErrorOps() {}

  @Intrinsic("raise")
  public static PyError raise(PyError error) {
    return error;
  }

  /** {@code classNames} has the known subclasses of the classes in an {@code except} clause. */
  @Intrinsic("except")
  public static boolean matchesClause(PyError error, PyTuple classNames) {
    return classNames.contains(error.className);
  }

  /** Precedes the lookup of an attribute or a method. */
  @Intrinsic("require not None")
  public static boolean requireNotNone(@Nullable Object receiver) {
    ErrorClass.ATTRIBUTE_ERROR.raiseIf(receiver == null);
    return true;
  }

  @Intrinsic({
    "int",
    "float",
    "len",
    "abs",
    "round",
    "unary -",
    "iter",
    "list",
    "tuple",
    "set",
    "sorted",
    "min",
    "max",
    "sum",
    "compensated sum",
    "Decimal",
    "json.loads",
    "math.floor",
    "math.ceil",
    "math.sqrt",
    "math.isnan",
    "datetime.date.fromisoformat"
  })
  public static PyError rejectNone(Void unused) {
    return ErrorClass.TYPE_ERROR.getError();
  }

  @Intrinsic({
    "+",
    "+=",
    "-",
    "-=",
    "*",
    "*=",
    "/",
    "/=",
    "//",
    "//=",
    "%",
    "<",
    "<=",
    "[]",
    "in",
    "unpack",
    "round",
    "datetime.datetime.fromisoformat"
  })
  public static PyError rejectNoneAsFirstOperand(Void unused, @Nullable Object other) {
    return rejectOperands(other);
  }

  @Intrinsic({"+", "+=", "-", "-=", "*", "*=", "/", "/=", "//", "//=", "<", "<="})
  public static PyError rejectNoneAsSecondOperand(@Nullable Object other, Void unused) {
    return rejectOperands(other);
  }

  @Intrinsic("[:]")
  public static PyError rejectSliceOfNone(
      Void unused, @Nullable Object start, @Nullable Object stop, @Nullable Object step) {
    return ErrorClass.TYPE_ERROR.getError();
  }

  /** An empty NumPy array has no element that could raise. */
  private static PyError rejectOperands(@Nullable Object other) {
    Fallback.require(!(other instanceof NumpyArray || other instanceof PyVector));
    return ErrorClass.TYPE_ERROR.getError();
  }
}

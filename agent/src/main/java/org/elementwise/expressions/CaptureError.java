package org.elementwise.expressions;

import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.shims.SparkErrors;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.util.ExpressionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates its child to {@code struct(value, error)} instead of throwing. {@code error} is the
 * serialized exception, or null on success. {@link UnwrapOrRethrow} reads the struct.
 *
 * <p>This allows a UDF call to be evaluated speculatively, that is, for rows on which Spark might
 * have skipped it, as in a projection below a join. Its error fails the query only if Spark reads
 * the result.
 */
public final class CaptureError extends JavaExpressionBase {
  private static final long serialVersionUID = 1;

  static final int VALUE_ORDINAL = 0;
  static final int ERROR_ORDINAL = 1;

  /** The child, or a fresh copy of it after an error has left it in an inconsistent state. */
  private transient @Nullable Expression activeChild;

  public CaptureError(Expression child) {
    super("captureError", List.of(child));
  }

  /** Returns {@code struct(value, error)} for the result or the exception of {@code evaluation}. */
  public static InternalRow capture(Supplier<@Nullable Object> evaluation) {
    try {
      return new GenericInternalRow(new Object[] {evaluation.get(), null});
    } catch (Exception error) {
      return new GenericInternalRow(new Object[] {null, SparkErrors.serialize(error)});
    }
  }

  public Expression getChild() {
    return ExpressionUtils.getChildren(this).get(0);
  }

  @Override
  public Object eval(InternalRow input) {
    Expression child = activeChild == null ? getChild() : activeChild;
    InternalRow result = capture(() -> child.eval(input));
    activeChild = result.isNullAt(ERROR_ORDINAL) ? child : ExpressionUtils.createFreshCopy(child);
    return result;
  }

  @Override
  public DataType dataType() {
    return DataTypeUtils.createStructType(List.of(getChild().dataType(), DataTypes.BinaryType));
  }

  @Override
  protected Expression copyWithChildren(List<Expression> children) {
    return new CaptureError(children.get(0));
  }
}

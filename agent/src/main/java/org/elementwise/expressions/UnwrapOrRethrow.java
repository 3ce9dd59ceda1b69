package org.elementwise.expressions;

import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.shims.SparkErrors;
import org.elementwise.util.DataTypeUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads the {@code struct(value, error)} that {@link CaptureError} produces: throws the error if
 * there is one, and otherwise returns the value. Returns null for a null struct.
 */
public final class UnwrapOrRethrow extends JavaExpressionBase {
  private static final long serialVersionUID = 1;

  private final Expression child;
  private final DataType valueType;

  public UnwrapOrRethrow(Expression child) {
    super("unwrapOrRethrow", List.of(child));
    this.child = child;
    this.valueType = DataTypeUtils.getChildTypes(child.dataType()).get(CaptureError.VALUE_ORDINAL);
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    if (!(child.eval(input) instanceof InternalRow result)) {
      return null;
    }
    if (!result.isNullAt(CaptureError.ERROR_ORDINAL)) {
      Exception error =
          (Exception) SparkErrors.deserialize(result.getBinary(CaptureError.ERROR_ORDINAL));
      boolean isOnDriver = TaskContext.get() == null;
      throw SparkErrors.rethrow(isOnDriver ? SparkErrors.wrapForDriver(error) : error);
    }
    return result.isNullAt(CaptureError.VALUE_ORDINAL)
        ? null
        : result.get(CaptureError.VALUE_ORDINAL, valueType);
  }

  @Override
  public DataType dataType() {
    return valueType;
  }

  @Override
  protected Expression copyWithChildren(List<Expression> children) {
    return new UnwrapOrRethrow(children.get(0));
  }
}

package org.elementwise.expressions;

import java.util.List;
import java.util.function.IntConsumer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.util.ExpressionFactory;
import org.jspecify.annotations.Nullable;

/**
 * Notifies the agent when Spark's code for an expression reads an operand that may not have been
 * computed yet. It appears only as {@code coalesce(input[ordinal], LazyOperand(ordinal))}.
 *
 * <p>An operand that is not computed yet or has failed reads as null, so Spark goes on to evaluate
 * this node. It passes the ordinal to an {@link IntConsumer} that {@code LazyOperandEvaluator} puts
 * in the last field of the input row. That listener records the request for an operand that is not
 * computed yet, throws the error of a failed one, and does nothing for a real null. The evaluator
 * then computes each requested operand in a batch, and evaluates the expression again. The agent
 * thus follows Spark's short-circuit evaluation without a table of the operands that each function
 * skips.
 */
public final class LazyOperand extends JavaExpressionBase {
  private static final long serialVersionUID = 1;

  private final int ordinal;
  private final DataType dataType;

  private LazyOperand(int ordinal, DataType dataType) {
    super(List.of(ordinal, dataType), List.of());
    this.ordinal = ordinal;
    this.dataType = dataType;
  }

  /** Returns {@code coalesce(input[ordinal], LazyOperand(ordinal))}. */
  public static Expression createReference(int ordinal, DataType dataType) {
    return ExpressionFactory.createCoalesce(
        ExpressionFactory.createBoundReference(ordinal, dataType),
        new LazyOperand(ordinal, dataType));
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    IntConsumer listener = (IntConsumer) input.get(input.numFields() - 1, null);
    listener.accept(ordinal);
    return null;
  }

  @Override
  public DataType dataType() {
    return dataType;
  }

  @Override
  protected Expression copyWithChildren(List<Expression> children) {
    return this;
  }
}

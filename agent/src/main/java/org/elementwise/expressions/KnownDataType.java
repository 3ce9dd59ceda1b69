package org.elementwise.expressions;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.util.ExpressionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Returns the value of its child, but reports a fixed data type and nullability, much as Spark's
 * {@code KnownNotNull} does.
 *
 * <p>{@code ResidualExpressionBuilder} replaces the subexpressions that the agent computes
 * separately by bound references with nullable types. This wrapper hides that change from
 * third-party functions, whose result may depend on their operands' types: {@code to_avro} derives
 * its schema from them.
 */
public final class KnownDataType extends JavaExpressionBase {
  private static final long serialVersionUID = 1;

  private final Expression child;
  private final DataType dataType;
  private final boolean isNullable;

  private KnownDataType(Expression child, DataType dataType, boolean isNullable) {
    super(List.of(dataType, isNullable), List.of(child));
    this.child = child;
    this.dataType = dataType;
    this.isNullable = isNullable;
  }

  /**
   * Wraps the operands of each node in {@code expressions} whose class belongs to neither Catalyst
   * nor the agent.
   *
   * @param inputAttributes the attributes to which Spark would bind {@code expressions}. Their
   *     nullability overrides that of the references in {@code expressions}.
   */
  public static List<Expression> wrapThirdPartyOperands(
      List<Expression> expressions, List<Attribute> inputAttributes) {
    Map<ExprId, Attribute> attributesById = new HashMap<>();
    inputAttributes.forEach(attribute -> attributesById.put(attribute.exprId(), attribute));
    UnaryOperator<Expression> wrapper = operand -> wrapOperand(operand, attributesById);
    return expressions.stream()
        .map(expression ->
            ExpressionUtils.transformUp(
                expression,
                node -> isThirdParty(node) ? ExpressionUtils.mapChildren(node, wrapper) : node))
        .toList();
  }

  /** Returns true if the class of {@code node} belongs to neither Catalyst nor the agent. */
  public static boolean isThirdParty(Expression node) {
    return !(node instanceof JavaExpressionBase)
        && !node.getClass().getName().startsWith(Expression.class.getPackage().getName());
  }

  /** Returns {@code operand} itself if it is a constant, a lambda, or nullable at every level. */
  private static Expression wrapOperand(Expression operand, Map<ExprId, Attribute> attributesById) {
    Expression boundOperand = ExpressionUtils.substituteReferences(operand, attributesById);
    DataType dataType = boundOperand.dataType();
    boolean isFullyNullable = boundOperand.nullable() && dataType.equals(dataType.asNullable());
    return isFullyNullable || operand.foldable() || operand instanceof LambdaFunction
        ? operand
        : new KnownDataType(operand, dataType, boundOperand.nullable());
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    return child.eval(input);
  }

  @Override
  public DataType dataType() {
    return dataType;
  }

  @Override
  public boolean nullable() {
    return isNullable;
  }

  @Override
  protected Expression copyWithChildren(List<Expression> children) {
    return new KnownDataType(children.get(0), dataType, isNullable);
  }
}

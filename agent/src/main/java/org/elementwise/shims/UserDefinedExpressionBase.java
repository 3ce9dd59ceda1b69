package org.elementwise.shims;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;

/**
 * The base class of an expression that Spark's optimizer treats as a JVM UDF, except that the
 * optimizer does not evaluate it on the rows of a {@code LocalRelation}.
 */
public abstract class UserDefinedExpressionBase extends JavaExpressionBase
    implements UserDefinedExpression {
  private static final long serialVersionUID = 1;

  protected UserDefinedExpressionBase(Object equalityKey, List<? extends Expression> children) {
    super(equalityKey, children);
  }

  /** Returns a copy that implements {@link Unevaluable}. See {@link #exists}. */
  protected abstract Expression asUnevaluable();

  /**
   * Also applies {@code predicate} to an {@link Unevaluable} copy of this node.
   *
   * <p>{@code ConvertToLocalRelation} evaluates a projection or a filter on the driver, unless
   * {@code exists} finds an {@code Unevaluable} in it. The node cannot simply implement that
   * interface, because Spark would then not push the node into a join condition. Spark's check for
   * join conditions does not call {@code exists}, so this override does not affect it.
   */
  @Override
  public boolean exists(scala.Function1<Expression, Object> predicate) {
    return super.exists(predicate) || (Boolean) predicate.apply(asUnevaluable());
  }

  /**
   * Overrides {@code Expression.expensive} in Spark 4.2 and later (SPARK-47672). It stops filter
   * pushdown from duplicating this expression. There is no {@code Override} annotation, because the
   * agent is compiled against an earlier Spark.
   */
  public boolean expensive() {
    return true;
  }
}

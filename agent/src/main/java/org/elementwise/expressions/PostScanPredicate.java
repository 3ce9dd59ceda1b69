package org.elementwise.expressions;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.util.ExpressionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Marks a predicate that must be evaluated in a task, after the scan, and not on the driver while
 * it prunes files. The wrapper reports that it is nondeterministic, because Spark never uses a
 * nondeterministic predicate for pruning. {@link #unwrapAll} removes it from the physical plan.
 */
public final class PostScanPredicate extends JavaExpressionBase {
  private static final long serialVersionUID = 1;

  private final Expression predicate;

  public PostScanPredicate(Expression predicate) {
    super("postScanPredicate", List.of(predicate));
    this.predicate = predicate;
  }

  /** Replaces each {@code PostScanPredicate} in {@code condition} by the predicate it wraps. */
  public static Expression unwrapAll(Expression condition) {
    if (condition instanceof PostScanPredicate wrapper) {
      return wrapper.predicate;
    }
    return ExpressionUtils.containsScalaUdfPattern(condition)
        ? ExpressionUtils.mapChildren(condition, PostScanPredicate::unwrapAll)
        : condition;
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    return predicate.eval(input);
  }

  @Override
  public DataType dataType() {
    return predicate.dataType();
  }

  @Override
  public boolean deterministic() {
    return false;
  }

  @Override
  protected Expression copyWithChildren(List<Expression> children) {
    return new PostScanPredicate(children.get(0));
  }
}

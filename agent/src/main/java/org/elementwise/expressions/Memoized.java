package org.elementwise.expressions;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.ProjectionFactory;
import org.jspecify.annotations.Nullable;

/**
 * Caches the last result of a deterministic expression, and evaluates it again only when its inputs
 * change. It is thread-safe. It wraps an observed metric that calls a Python UDF, because several
 * driver threads evaluate such a metric for the same aggregate values.
 *
 * <p>The first child is the body. The other children are the inputs, which the body reads through
 * bound references.
 */
public final class Memoized extends JavaExpressionBase {
  private static final long serialVersionUID = 1;

  private final Expression body;

  private transient @Nullable UnaryOperator<InternalRow> inputProjection;
  private transient @Nullable InternalRow cachedInputs;
  private transient @Nullable Object cachedResult;

  private Memoized(List<Expression> children) {
    super("memoized", children);
    this.body = children.get(0);
  }

  /**
   * Memoizes {@code expression} on its outermost subexpressions that satisfy {@code isInput}. All
   * inputs are evaluated first, but an input's error is thrown only if the body reads that input.
   */
  public static Memoized of(Expression expression, Predicate<Expression> isInput) {
    List<Expression> inputs = new ArrayList<>();
    Expression boundBody =
        ExpressionUtils.replaceOutermost(
            expression, node -> isInput.test(node) ? extractInput(node, inputs) : null);
    // An exception can leave the body's mutable state inconsistent, and the body may be evaluated
    // again. CaptureError then evaluates a fresh copy of the body.
    Expression reusableBody = new UnwrapOrRethrow(new CaptureError(boundBody));
    List<Expression> children = new ArrayList<>();
    children.add(ExpressionFactory.preserveNotNull(expression, reusableBody));
    children.addAll(inputs);
    return new Memoized(children);
  }

  /** Appends {@code input} to {@code inputs}, and returns the expression that reads it. */
  private static Expression extractInput(Expression input, List<Expression> inputs) {
    CaptureError capturedInput = new CaptureError(input);
    Expression reference =
        ExpressionFactory.createBoundReference(inputs.size(), capturedInput.dataType());
    inputs.add(capturedInput);
    return ExpressionFactory.preserveNotNull(input, new UnwrapOrRethrow(reference));
  }

  @Override
  public synchronized @Nullable Object eval(InternalRow row) {
    if (inputProjection == null) {
      List<Expression> inputs = ExpressionUtils.getChildren(this).stream().skip(1).toList();
      inputProjection = ProjectionFactory.createUnsafeProjection(inputs, /* partitionIndex= */ 0);
    }
    InternalRow inputValues = inputProjection.apply(row).copy();
    if (!inputValues.equals(cachedInputs)) {
      cachedResult = body.eval(inputValues);
      cachedInputs = inputValues;
    }
    return cachedResult;
  }

  @Override
  public DataType dataType() {
    return body.dataType();
  }

  @Override
  public boolean nullable() {
    return body.nullable();
  }

  @Override
  protected Expression copyWithChildren(List<Expression> children) {
    return new Memoized(children);
  }
}

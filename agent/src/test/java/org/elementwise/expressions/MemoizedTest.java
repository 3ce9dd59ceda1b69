package org.elementwise.expressions;

import static org.apache.spark.sql.types.DataTypes.BooleanType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.util.ExpressionFactory;
import org.junit.jupiter.api.Test;

/** Tests when {@link Memoized} evaluates its body, and when it throws. */
class MemoizedTest {
  private final Expression firstField = ExpressionFactory.createBoundReference(0, BooleanType);
  private final Expression secondField = ExpressionFactory.createBoundReference(1, BooleanType);

  @Test
  void evaluatesTheBodyOnlyWhenAnInputChanges() {
    List<Object> evaluatedValues = new ArrayList<>();
    Memoized memoized =
        Memoized.of(new Peek(firstField, evaluatedValues::add), BoundReference.class::isInstance);

    assertThat(memoized.eval(createRow(true, true))).isEqualTo(true);
    assertThat(memoized.eval(createRow(true, false))).isEqualTo(true);
    assertThat(memoized.eval(createRow(false, false))).isEqualTo(false);
    assertThat(memoized.eval(createRow(null, false))).isNull();
    assertThat(memoized.eval(createRow(null, false))).isNull();
    assertThat(evaluatedValues).containsExactly(true, false, null);
  }

  @Test
  void throwsTheErrorOfAnInputOnlyIfTheBodyReadsIt() {
    Expression body =
        ExpressionFactory.createOr(firstField, new Peek(secondField, MemoizedTest::requireTrue));
    Memoized memoized =
        Memoized.of(body, node -> node instanceof BoundReference || node instanceof Peek);

    assertThat(memoized.eval(createRow(true, false))).isEqualTo(true);
    assertThatThrownBy(() -> memoized.eval(createRow(false, false))).hasMessage("value is false");
  }

  @Test
  void doesNotReturnAnEarlierResultAfterAnError() {
    Memoized memoized =
        Memoized.of(
            new Peek(firstField, MemoizedTest::requireTrue), BoundReference.class::isInstance);

    assertThat(memoized.eval(createRow(true))).isEqualTo(true);
    assertThatThrownBy(() -> memoized.eval(createRow(false))).hasMessage("value is false");
    assertThatThrownBy(() -> memoized.eval(createRow(false))).hasMessage("value is false");
    assertThat(memoized.eval(createRow(true))).isEqualTo(true);
  }

  private static void requireTrue(Object value) {
    if (!Boolean.TRUE.equals(value)) {
      throw new IllegalArgumentException("value is " + value);
    }
  }

  private static InternalRow createRow(Object... values) {
    return new GenericInternalRow(values);
  }

  /** Returns the value of its child, after passing it to {@code action}. */
  private static final class Peek extends JavaExpressionBase {
    private static final long serialVersionUID = 1;

    private final Expression child;
    private final transient Consumer<Object> action;

    Peek(Expression child, Consumer<Object> action) {
      super("peek", List.of(child));
      this.child = child;
      this.action = action;
    }

    @Override
    public Object eval(InternalRow input) {
      Object value = child.eval(input);
      action.accept(value);
      return value;
    }

    @Override
    public DataType dataType() {
      return child.dataType();
    }

    @Override
    protected Expression copyWithChildren(List<Expression> children) {
      return new Peek(children.get(0), action);
    }
  }
}

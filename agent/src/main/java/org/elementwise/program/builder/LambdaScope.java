package org.elementwise.program.builder;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.types.DataType;
import org.elementwise.conf.ElementwiseConf;
import org.elementwise.program.BatchExpression;
import org.elementwise.util.ExpressionUtils;
import org.jspecify.annotations.Nullable;

/**
 * The context in which {@link ProgramBuilder} translates an expression: the variables that are
 * visible, and how Spark would evaluate an expression at this position. At run time, each variable
 * is a vector with a value or an error for each row, and its slot is its index in the scope.
 *
 * <p>The {@code create*} methods return a scope one level deeper. The other derived scopes have the
 * same depth and variables, and differ in one property.
 */
final class LambdaScope {
  /**
   * The translation of an attribute or a lambda variable.
   *
   * @param depth the depth of the scope for whose rows the value varies
   * @param isErrorFree true if {@code value} is already stored in a scope, and no row of it holds
   *     an error
   */
  record Binding(BatchExpression value, int depth, boolean isErrorFree) {}

  /** The nesting depth, which is 0 for the input rows of {@code ElementwiseExec}. */
  final int depth;

  /** The strategy that {@code explain()} shows for the UDF calls in this scope. */
  final EvaluationStrategy strategy;

  /** True if Spark might skip an expression in this scope, or catch its error. */
  final boolean isSpeculative;

  /**
   * True if equal calls are evaluated once even for a nondeterministic UDF. That applies to sort
   * keys: the calls in a comparator that read one element only.
   */
  final boolean sharesNondeterministicCalls;

  /**
   * True if Spark would interpret an expression in this scope, as it does inside most higher-order
   * functions.
   */
  final boolean isInterpreted;

  /**
   * The translations that later occurrences of the same expression reuse. A scope shares this map
   * with its parent if they agree in {@link #depth} and {@link #isSpeculative}.
   */
  final Map<Expression, BatchExpression> commonSubexpressions;

  private final @Nullable LambdaScope parent;
  private final Map<ExprId, Binding> bindings = new HashMap<>();

  /** Cached, so that all speculative expressions in this scope share their subexpressions. */
  private @Nullable LambdaScope speculativeScope;

  private LambdaScope(
      @Nullable LambdaScope parent,
      int depth,
      EvaluationStrategy strategy,
      boolean isSpeculative,
      boolean sharesNondeterministicCalls,
      boolean isInterpreted) {
    this.parent = parent;
    this.depth = depth;
    this.strategy = strategy;
    this.isSpeculative = isSpeculative;
    this.sharesNondeterministicCalls = sharesNondeterministicCalls;
    this.isInterpreted = isInterpreted;
    this.commonSubexpressions =
        parent != null && parent.depth == depth && parent.isSpeculative == isSpeculative
            ? parent.commonSubexpressions
            : new HashMap<>();
  }

  /** Returns the scope of the operator's input rows, with one slot for each attribute. */
  static LambdaScope ofInputRows(List<? extends NamedExpression> attributes) {
    boolean isInterpreted = ElementwiseConf.isCodegenDisabled();
    LambdaScope root =
        new LambdaScope(null, 0, EvaluationStrategy.LIFT, false, false, isInterpreted);
    root.bindSlots(attributes);
    return root;
  }

  /** Returns the scope of a lambda's body, with one slot for each of the {@code variables}. */
  LambdaScope createChild(List<? extends NamedExpression> variables) {
    return createChild(variables, isSpeculative);
  }

  /**
   * Returns a child scope whose {@link #isSpeculative} is {@code isChildSpeculative}. The scope in
   * which a fold or a sort precomputes values for each element is always speculative. Its child,
   * the scope of the merge function or comparator, is speculative only if the fold or sort itself
   * is.
   */
  LambdaScope createChild(List<? extends NamedExpression> variables, boolean isChildSpeculative) {
    LambdaScope child =
        new LambdaScope(this, depth + 1, strategy, isChildSpeculative, false, isInterpreted);
    child.bindSlots(variables);
    return child;
  }

  private void bindSlots(List<? extends NamedExpression> variables) {
    for (int slot = 0; slot < variables.size(); slot++) {
      NamedExpression variable = variables.get(slot);
      DataType type = ((Expression) variable).dataType();
      bindVariable(
          variable, new Binding(new BatchExpression.Variable(depth, slot, type), depth, true));
    }
  }

  LambdaScope asSpeculative() {
    if (isSpeculative) {
      return this;
    }
    if (speculativeScope == null) {
      speculativeScope =
          new LambdaScope(this, depth, strategy, true, sharesNondeterministicCalls, isInterpreted);
    }
    return speculativeScope;
  }

  /**
   * Returns a scope with {@code slowStrategy}, unless an enclosing function has already set a
   * strategy other than {@link EvaluationStrategy#LIFT}.
   */
  LambdaScope withStrategy(EvaluationStrategy slowStrategy) {
    return new LambdaScope(
        this,
        depth,
        strategy == EvaluationStrategy.LIFT ? slowStrategy : strategy,
        isSpeculative,
        sharesNondeterministicCalls,
        isInterpreted);
  }

  LambdaScope withSharedNondeterministicCalls() {
    return new LambdaScope(this, depth, strategy, isSpeculative, true, isInterpreted);
  }

  /** Returns the scope for the children of {@code expression}, which Spark may interpret. */
  LambdaScope enterExpression(Expression expression) {
    return !isInterpreted && ExpressionUtils.isNonLeafCodegenFallback(expression)
        ? new LambdaScope(this, depth, strategy, isSpeculative, sharesNondeterministicCalls, true)
        : this;
  }

  void bindVariable(NamedExpression variable, Binding binding) {
    bindings.put(variable.exprId(), binding);
  }

  /** Returns empty unless {@code expression} is an attribute or variable that is in scope. */
  Optional<Binding> findBinding(Expression expression) {
    return ExpressionUtils.getExprId(expression).flatMap(this::findBindingById);
  }

  private Optional<Binding> findBindingById(ExprId id) {
    Binding binding = bindings.get(id);
    return binding != null || parent == null
        ? Optional.ofNullable(binding)
        : parent.findBindingById(id);
  }

  /** Returns the greatest depth of any variable that {@code expression} reads, or 0 for none. */
  int getMaxVariableDepth(Expression expression) {
    return ExpressionUtils.collectExprIds(expression).stream()
        .flatMap(id -> findBindingById(id).stream())
        .mapToInt(Binding::depth)
        .max()
        .orElse(0);
  }
}

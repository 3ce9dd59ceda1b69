package org.elementwise.program.builder;

import static org.elementwise.expressions.PythonUdfCall.containsCall;
import static org.elementwise.util.ExpressionFactory.createEqualNullSafe;
import static org.elementwise.util.ExpressionFactory.createIfElseNull;
import static org.elementwise.util.ExpressionFactory.createIsNull;
import static org.elementwise.util.ExpressionFactory.createLambdaVariable;
import static org.elementwise.util.ExpressionFactory.createNot;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.ConditionalExpression;
import org.apache.spark.sql.catalyst.expressions.Elt;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.HigherOrderFunction;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.BatchExpression;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * Hoists the subexpressions with UDF calls that do not depend on any unbound variable, so that they
 * can be computed in advance, in batches. A variable is unbound if its value is not available in
 * advance: a fold's accumulator, the right element of a comparator when hoisting for the left one,
 * or a column of a join's right side when hoisting for the left side, and vice versa. What remains
 * after hoisting is the residual expression.
 *
 * <pre>
 * if(x > 0, acc + f(x), g(acc))
 *   becomes
 * if(x > 0, acc + h, g(acc))    with the hoisted expression h = if(x > 0, f(x), null)
 * </pre>
 *
 * <p>A hoisted expression keeps the conditions that guard it, so a call is not hoisted if such a
 * condition depends on an unbound variable. An operand that Spark skips because another operand is
 * null does not count as guarded. A hoisted expression may therefore be computed but never read,
 * and its error must be thrown only when it is read. A stateful nondeterministic expression, such
 * as rand, must not be evaluated where Spark would skip it, so it is hoisted only if Spark always
 * evaluates it, or if it is part of a sort key (see {@link #forComparator}).
 */
public final class UdfCallHoister {
  /** A {@code value}, which may read earlier hoisted ones, and the variable that replaces it. */
  record HoistedExpression(NamedLambdaVariable variable, Expression value) {}

  /**
   * The conditions under which evaluation reaches a subexpression.
   *
   * @param conjuncts the guards that can be evaluated in advance, outermost first
   * @param isComplete false if there is a further guard, which cannot be evaluated in advance
   * @param isAlwaysEvaluated false if Spark may skip the subexpression even though all {@code
   *     conjuncts} are true, for example because another operand is null
   */
  private record PathCondition(
      List<Expression> conjuncts, boolean isComplete, boolean isAlwaysEvaluated) {
    PathCondition withConjunct(Expression conjunct) {
      return new PathCondition(
          Stream.concat(conjuncts.stream(), Stream.of(conjunct)).toList(), true, isAlwaysEvaluated);
    }

    PathCondition asIncomplete() {
      return new PathCondition(conjuncts, false, false);
    }

    PathCondition asSkippable() {
      return new PathCondition(conjuncts, isComplete, false);
    }
  }

  /** Identifies a {@code value} that was hoisted under the guards {@code conjuncts}. */
  private record CacheKey(List<Expression> conjuncts, Expression value) {}

  private final Set<ExprId> unboundIds;
  private final boolean sharesNondeterministicCalls;
  private final List<HoistedExpression> hoistedExpressions = new ArrayList<>();
  private final Map<CacheKey, NamedLambdaVariable> variableCache = new HashMap<>();
  private PathCondition rootCondition;

  private UdfCallHoister(
      Set<ExprId> unboundIds, boolean sharesNondeterministicCalls, boolean isAlwaysEvaluated) {
    this.unboundIds = new HashSet<>(unboundIds);
    this.sharesNondeterministicCalls = sharesNondeterministicCalls;
    this.rootCondition = new PathCondition(List.of(), true, isAlwaysEvaluated);
  }

  /** Returns a hoister for expressions that Spark may evaluate any number of times, or never. */
  public static UdfCallHoister forUnboundVariables(Set<ExprId> unboundIds) {
    return new UdfCallHoister(unboundIds, false, false);
  }

  /** Returns a hoister for a merge function, which Spark evaluates once for each element. */
  static UdfCallHoister forMergeFunction(ExprId accumulatorId) {
    return new UdfCallHoister(Set.of(accumulatorId), false, true);
  }

  /**
   * Returns a hoister for a comparator. It hoists sort keys, which are subexpressions that read
   * only the left element, and computes each once per element, even a nondeterministic one.
   */
  static UdfCallHoister forComparator(ExprId rightElementId) {
    return new UdfCallHoister(Set.of(rightElementId), true, false);
  }

  public void addUnboundVariable(ExprId id) {
    unboundIds.add(id);
  }

  /**
   * Guards all expressions that are hoisted from now on by {@code condition}, unless it reads an
   * unbound variable.
   */
  public void assumeCondition(Expression condition) {
    if (!readsUnboundVariable(condition)) {
      rootCondition = rootCondition.withConjunct(createEqualNullSafe(condition, true));
    }
  }

  List<HoistedExpression> getHoistedExpressions() {
    return hoistedExpressions;
  }

  /**
   * Returns the value of each hoisted variable that {@code residual} reads, by the variable's id
   * and in the order of hoisting. References to other hoisted variables are inlined.
   */
  public Map<ExprId, Expression> inlineHoistedExpressions(Expression residual) {
    Map<ExprId, Expression> values = new LinkedHashMap<>();
    for (HoistedExpression hoisted : hoistedExpressions) {
      values.put(
          hoisted.variable().exprId(),
          ExpressionUtils.substituteReferences(hoisted.value(), values));
    }
    values.keySet().retainAll(ExpressionUtils.collectExprIds(residual));
    return values;
  }

  /**
   * Translates the hoisted expressions, and binds their variables to the slots (variable indexes)
   * of {@code elementScope} that follow the element in slot 0.
   */
  List<BatchExpression> translateHoistedExpressions(
      ProgramBuilder builder, LambdaScope elementScope) {
    int depth = elementScope.depth;
    List<BatchExpression> translations = new ArrayList<>();
    for (HoistedExpression hoisted : hoistedExpressions) {
      translations.add(builder.translate(hoisted.value(), elementScope));
      int slot = translations.size();
      BatchExpression value = new BatchExpression.Variable(depth, slot, hoisted.value().dataType());
      elementScope.bindVariable(hoisted.variable(), new LambdaScope.Binding(value, depth, false));
    }
    return translations;
  }

  /** Returns {@code expression} with a variable in place of each subexpression that it hoists. */
  public Expression hoistCalls(Expression expression) {
    return hoistCalls(expression, rootCondition);
  }

  private Expression hoistCalls(Expression expression, PathCondition pathCondition) {
    if (expression instanceof LambdaFunction || !containsCall(expression)) {
      return expression;
    }
    if (!readsUnboundVariable(expression) && !prefersHoistingFirstChild(expression)) {
      Optional<Expression> variable = tryHoist(expression, pathCondition);
      if (variable.isPresent()) {
        return variable.get();
      }
    }
    Expression rewritten =
        ExpressionUtils.withChildren(expression, hoistFromChildren(expression, pathCondition));
    return pathCondition.isComplete()
        ? ZipElementsWithResults.apply(
            rewritten, unboundIds, zippedArray -> tryHoist(zippedArray, pathCondition))
        : rewritten;
  }

  /** Returns the rewritten children of {@code parent}, each hoisted under its own guards. */
  private List<Expression> hoistFromChildren(Expression parent, PathCondition parentCondition) {
    List<Expression> children = ExpressionUtils.getChildren(parent);
    boolean isIfOrCaseWhen = parent instanceof If || parent instanceof CaseWhen;
    PathCondition pathCondition = parentCondition;
    for (int index = 0; index < children.size(); index++) {
      if (isIfOrCaseWhen && index % 2 == 0 && index + 1 < children.size()) {
        Expression isTaken =
            createEqualNullSafe(hoistFromGuard(children, index, pathCondition), true);
        index++; // The branch's value follows its condition.
        children.set(index, hoistCalls(children.get(index), addGuard(pathCondition, isTaken)));
        pathCondition = addGuard(pathCondition, createNot(isTaken));
      } else if (parent instanceof And || parent instanceof Or) {
        Expression operand = hoistFromGuard(children, index, pathCondition);
        Expression shortCircuits = createEqualNullSafe(operand, parent instanceof Or);
        pathCondition = addGuard(pathCondition, createNot(shortCircuits));
      } else if (parent instanceof Coalesce) {
        Expression operand = hoistFromGuard(children, index, pathCondition);
        pathCondition = addGuard(pathCondition, createIsNull(operand));
      } else {
        boolean isAlwaysEvaluated =
            isIfOrCaseWhen
                || (OperandEvaluationOrder.alwaysEvaluatesOperand(parent, index)
                    && !(parent instanceof TryEval));
        children.set(
            index,
            hoistCalls(
                children.get(index),
                isAlwaysEvaluated ? pathCondition : pathCondition.asSkippable()));
        if (parent instanceof ConditionalExpression || parent instanceof Elt) {
          pathCondition = pathCondition.asIncomplete(); // This child guards the later ones.
        }
      }
    }
    return children;
  }

  /**
   * Returns true if only the first child of {@code expression} should be hoisted. Hoisting {@code
   * f(a)} rather than {@code f(a).name} lets {@code f(a).age} reuse the call, even under a guard
   * that depends on an unbound variable.
   */
  private static boolean prefersHoistingFirstChild(Expression expression) {
    return OperandEvaluationOrder.startsWithFirstOperand(expression)
        && expression.deterministic()
        && !(expression instanceof HigherOrderFunction || expression instanceof TryEval)
        && ExpressionUtils.getChildren(expression).stream()
            .skip(1)
            .noneMatch(PythonUdfCall::containsCall);
  }

  /**
   * Rewrites the child at {@code index} in {@code children}, whose value decides whether Spark
   * evaluates the later ones, and returns it. A nondeterministic child is hoisted as a whole, so
   * that its parent and the guards of later hoisted expressions read the same value.
   */
  private Expression hoistFromGuard(
      List<Expression> children, int index, PathCondition pathCondition) {
    Expression guard = hoistCalls(children.get(index), pathCondition);
    if (!guard.deterministic() && !readsUnboundVariable(guard)) {
      guard = tryHoist(guard, pathCondition).orElse(guard);
    }
    children.set(index, guard);
    return guard;
  }

  /** Adds {@code guard} to {@code pathCondition} if it can be evaluated in advance. */
  private PathCondition addGuard(PathCondition pathCondition, Expression guard) {
    boolean canPrecompute =
        pathCondition.isComplete()
            && !readsUnboundVariable(guard)
            && !containsCall(guard)
            && !ExpressionUtils.containsStatefulNondeterministic(guard);
    return canPrecompute ? pathCondition.withConjunct(guard) : pathCondition.asIncomplete();
  }

  /**
   * Returns the variable that holds {@code value} once it is hoisted. Reuses one that was hoisted
   * under a prefix of {@code pathCondition}. Otherwise returns empty if that condition is
   * incomplete, or if {@code value} is stateful and Spark may skip it. The latter does not apply to
   * a hoister from {@link #forComparator}.
   */
  private Optional<Expression> tryHoist(Expression value, PathCondition pathCondition) {
    List<Expression> conjuncts = pathCondition.conjuncts();
    if (sharesNondeterministicCalls || value.deterministic()) {
      for (int prefixLength = 0; prefixLength <= conjuncts.size(); prefixLength++) {
        NamedLambdaVariable cachedVariable =
            variableCache.get(new CacheKey(conjuncts.subList(0, prefixLength), value));
        if (cachedVariable != null) {
          return Optional.of(cachedVariable);
        }
      }
    }
    if (!pathCondition.isComplete()
        || (ExpressionUtils.containsStatefulNondeterministic(value)
            && !pathCondition.isAlwaysEvaluated()
            && !sharesNondeterministicCalls)) {
      return Optional.empty();
    }
    // SlowPathReporter's warning about a call that could not be hoisted may quote the residual
    // expression, and then shows this name.
    NamedLambdaVariable variable =
        createLambdaVariable(value.prettyName() + "(...)", value.dataType(), true);
    Expression guardedValue =
        PlanUtils.combineConjuncts(conjuncts)
            .map(guard -> createIfElseNull(guard, value))
            .orElse(value);
    hoistedExpressions.add(new HoistedExpression(variable, guardedValue));
    variableCache.put(new CacheKey(conjuncts, value), variable);
    return Optional.of(variable);
  }

  private boolean readsUnboundVariable(Expression expression) {
    return ExpressionUtils.referencesAny(expression, unboundIds);
  }
}

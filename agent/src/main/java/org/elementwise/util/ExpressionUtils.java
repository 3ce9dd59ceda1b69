package org.elementwise.util;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.catalyst.trees.CurrentOrigin;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.shims.ReflectiveMember;
import org.elementwise.shims.ScalaConverters;
import org.jspecify.annotations.Nullable;

/** Inspects and rewrites Catalyst expression trees. */
public final class ExpressionUtils {
  private ExpressionUtils() {}

  /** Returns the children of {@code expression} in a new, mutable list. */
  public static List<Expression> getChildren(Expression expression) {
    return ScalaConverters.toJavaList(
        ReflectiveMember.CHILDREN.invoke(expression), Expression.class);
  }

  /** Calls {@code withNewChildren}, which returns {@code expression} if the children are equal. */
  public static Expression withChildren(
      Expression expression, List<? extends Expression> children) {
    return (Expression)
        Objects.requireNonNull(
            ReflectiveMember.WITH_NEW_CHILDREN.invoke(expression, ScalaConverters.toSeq(children)));
  }

  /** Applies {@code rule} to each child. Returns {@code expression} itself if no child changes. */
  public static Expression mapChildren(Expression expression, UnaryOperator<Expression> rule) {
    List<Expression> children = getChildren(expression);
    boolean hasChanged = false;
    for (int i = 0; i < children.size(); i++) {
      Expression child = children.get(i);
      children.set(i, rule.apply(child));
      hasChanged |= !isSameInstance(child, children.get(i));
    }
    return hasChanged ? withChildren(expression, children) : expression;
  }

  /**
   * Returns a deep copy of {@code expression} without the mutable state of earlier evaluations.
   *
   * <p>Spark never evaluates an expression again after it has thrown, so some expressions are left
   * in an inconsistent state: a map builder, for example, keeps the keys that were added before the
   * error. Leaves and {@link Nondeterministic} nodes are shared with the original, so that a random
   * generator continues its sequence.
   */
  public static Expression createFreshCopy(Expression expression) {
    List<Expression> children = getChildren(expression);
    if (children.isEmpty() || expression instanceof Nondeterministic) {
      return expression;
    }
    // In Spark 3.5, CaseWhen keeps an old child if the new one is equal (legacyWithNewChildren).
    Expression parent =
        expression instanceof CaseWhen ? replaceChildrenWithNulls(expression) : expression;
    children.replaceAll(ExpressionUtils::createFreshCopy);
    return copyWithChildren(parent, children);
  }

  private static Expression replaceChildrenWithNulls(Expression expression) {
    return withChildren(
        expression,
        getChildren(expression).stream()
            .map(child -> ExpressionFactory.createNullLiteral(child.dataType()))
            .toList());
  }

  /**
   * Returns a new node, even if {@code children} equal the current ones. Unlike {@link
   * #withChildren}, it accepts a different number of children if the node's class does.
   */
  public static Expression copyWithChildren(Expression expression, List<Expression> children) {
    Object indexedChildren = ScalaConverters.toSeq(children).toIndexedSeq();
    Expression copy =
        CurrentOrigin.withOrigin(
            expression.origin(),
            () ->
                (Expression)
                    Objects.requireNonNull(
                        ReflectiveMember.WITH_NEW_CHILDREN_INTERNAL.invoke(
                            expression, indexedChildren)));
    copy.copyTagsFrom(expression);
    return copy;
  }

  /** Applies {@code rule} to each node of {@code expression}, in post-order. */
  public static Expression transformUp(Expression expression, UnaryOperator<Expression> rule) {
    return rule.apply(mapChildren(expression, child -> transformUp(child, rule)));
  }

  /**
   * Applies {@code rule} top-down. A non-null result replaces the node and is not traversed; after
   * a null result, the traversal continues with the node's children.
   */
  public static Expression replaceOutermost(
      Expression expression, Function<Expression, @Nullable Expression> rule) {
    Expression replacement = rule.apply(expression);
    return replacement != null
        ? replacement
        : mapChildren(expression, child -> replaceOutermost(child, rule));
  }

  /**
   * Replaces each attribute and lambda variable whose ID is a key of {@code replacements}.
   * References inside a replacement are not substituted again.
   */
  public static Expression substituteReferences(
      Expression expression, Map<ExprId, ? extends Expression> replacements) {
    return replaceOutermost(
        expression, node -> getExprId(node).map(replacements::get).orElse(null));
  }

  /** Passes each node of {@code expression} to {@code action}, in pre-order. */
  public static void forEachNode(Expression expression, Consumer<Expression> action) {
    action.accept(expression);
    getChildren(expression).forEach(child -> forEachNode(child, action));
  }

  /** Returns true if {@code expression} or any of its descendants satisfies {@code predicate}. */
  public static boolean anyMatch(Expression expression, Predicate<Expression> predicate) {
    if (predicate.test(expression)) {
      return true;
    }
    for (Expression child : getChildren(expression)) {
      if (anyMatch(child, predicate)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the IDs of the attributes and lambda variables in {@code expression}, in pre-order. */
  public static Set<ExprId> collectExprIds(Expression expression) {
    Set<ExprId> exprIds = new LinkedHashSet<>();
    forEachNode(expression, node -> getExprId(node).ifPresent(exprIds::add));
    return exprIds;
  }

  /** Returns true if an attribute or lambda variable in {@code expression} has one of the IDs. */
  public static boolean referencesAny(Expression expression, Set<ExprId> exprIds) {
    return !exprIds.isEmpty()
        && anyMatch(expression, node -> getExprId(node).filter(exprIds::contains).isPresent());
  }

  /** Returns the ID of an attribute or a lambda variable, and empty for any other expression. */
  public static Optional<ExprId> getExprId(Expression expression) {
    if (expression instanceof AttributeReference attribute) {
      return Optional.of(attribute.exprId());
    }
    return expression instanceof NamedLambdaVariable variable
        ? Optional.of(variable.exprId())
        : Optional.empty();
  }

  /** Tests the cached tree pattern bit that Spark's own Python UDF expressions set. */
  public static boolean containsPythonUdfPattern(Expression expression) {
    return expression.containsPattern(TreePattern.PYTHON_UDF());
  }

  /**
   * Tests the cached tree pattern bit that JVM UDFs and all of the agent's expressions set. If it
   * is false, {@code expression} contains no {@link JavaExpressionBase}.
   */
  public static boolean containsScalaUdfPattern(Expression expression) {
    return expression.containsPattern(TreePattern.SCALA_UDF());
  }

  public static boolean containsLambda(Expression expression) {
    return expression.containsPattern(TreePattern.LAMBDA_FUNCTION());
  }

  /**
   * Returns true if the number of times that {@code expression} is evaluated may be observable. Any
   * UDF counts, because users seldom mark a UDF with side effects as nondeterministic.
   */
  public static boolean mayHaveSideEffects(Expression expression) {
    return !expression.deterministic()
        || anyMatch(expression, UserDefinedExpression.class::isInstance);
  }

  /**
   * Returns true if {@code expression} contains a stateful {@link Nondeterministic}, such as {@code
   * rand} or {@code uuid}. Each evaluation of such a node changes the results of later ones.
   */
  public static boolean containsStatefulNondeterministic(Expression expression) {
    return anyMatch(expression, node -> node instanceof Nondeterministic && node.stateful());
  }

  /**
   * Returns true if {@code expression} is a {@link CodegenFallback} with children, so that Spark
   * interprets the whole subtree. The agent's own expressions ({@link JavaExpressionBase}) are
   * excluded: they must behave like a JVM UDF, for which Spark generates code.
   */
  public static boolean isNonLeafCodegenFallback(Expression expression) {
    return expression instanceof CodegenFallback
        && !(expression instanceof JavaExpressionBase)
        && !getChildren(expression).isEmpty();
  }

  /** Returns the parameters of {@code lambda}, which must be a resolved {@link LambdaFunction}. */
  public static List<NamedLambdaVariable> getLambdaParameters(Expression lambda) {
    return getChildren(lambda).stream().skip(1).map(NamedLambdaVariable.class::cast).toList();
  }

  /** Returns the body of {@code lambda}, which must be a {@link LambdaFunction}. */
  public static Expression getLambdaBody(Expression lambda) {
    return ((LambdaFunction) lambda).function();
  }

  /**
   * Returns the body of {@code lambda} with {@code arguments} substituted for its parameters.
   * Arguments beyond the last parameter are ignored.
   */
  public static Expression inlineLambda(Expression lambda, List<? extends Expression> arguments) {
    List<NamedLambdaVariable> parameters = getLambdaParameters(lambda);
    Map<ExprId, Expression> replacements = new HashMap<>();
    for (int i = 0; i < parameters.size(); i++) {
      NamedLambdaVariable parameter = parameters.get(i);
      replacements.put(
          parameter.exprId(), ExpressionFactory.preserveNotNull(parameter, arguments.get(i)));
    }
    return substituteReferences(getLambdaBody(lambda), replacements);
  }

  /**
   * Returns true if the two expressions are equal apart from the identity of their lambdas'
   * parameters.
   */
  public static boolean isAlphaEquivalent(Expression left, Expression right) {
    List<NamedLambdaVariable> leftParameters = collectLambdaParameters(left);
    List<NamedLambdaVariable> rightParameters = collectLambdaParameters(right);
    if (leftParameters.size() != rightParameters.size()) {
      return false;
    }
    Map<ExprId, Expression> replacements = new HashMap<>();
    for (int i = 0; i < leftParameters.size(); i++) {
      replacements.put(rightParameters.get(i).exprId(), leftParameters.get(i));
    }
    return substituteReferences(right, replacements).equals(left);
  }

  private static List<NamedLambdaVariable> collectLambdaParameters(Expression expression) {
    List<NamedLambdaVariable> parameters = new ArrayList<>();
    forEachNode(
        expression,
        node -> {
          if (node instanceof LambdaFunction) {
            parameters.addAll(getLambdaParameters(node));
          }
        });
    return parameters;
  }

  /** Compares by reference, which tells cheaply that a rewrite returned its input unchanged. */
  @SuppressWarnings("ReferenceEquality")
  public static boolean isSameInstance(Object original, Object rewritten) {
    return original == rewritten;
  }

  /** Returns the name that Spark generates for an unaliased column with this expression. */
  public static String toPrettySql(Expression expression) {
    return ReflectiveMember.TO_PRETTY_SQL.invokeStatic(
        String.class, expression, /* shouldTrimTempResolvedColumn */ false);
  }

  /**
   * Returns the child of {@code column} if it is an {@link Alias}, and otherwise {@code column}.
   */
  public static Expression removeAlias(Expression column) {
    return column instanceof Alias alias ? alias.child() : column;
  }
}

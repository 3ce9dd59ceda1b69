package org.elementwise.program.builder;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.elementwise.program.BatchExpression;

/**
 * Prints a {@link BatchExpression} on one line, for comparison in tests.
 *
 * <ul>
 *   <li>{@code $1.0} is slot 0 of the scope at depth 1.
 *   <li>{@code f?(...)} is a speculative call of the UDF {@code f}.
 *   <li>{@code eval(...)} is a Catalyst expression, of which only the operands are shown.
 *   <li>{@code common1(...)} is a common subexpression that is cached at depth 1.
 *   <li>A loop shows its collections in parentheses, and its body in braces.
 * </ul>
 */
final class ProgramPrinter {
  private ProgramPrinter() {}

  static String formatExpression(BatchExpression expression) {
    return switch (expression) {
      case BatchExpression.Variable variable -> "$" + variable.depth() + "." + variable.slot();
      case BatchExpression.Constant constant -> String.valueOf(constant.value());
      case BatchExpression.CommonSubexpression common ->
          formatNode("common" + common.depth(), common.value());
      case BatchExpression.CatalystEval eval -> formatNode("eval", eval.operands());
      case BatchExpression.UdfCall call ->
          formatNode(
              call.callSite().udf().name() + (call.isSpeculative() ? "?" : ""), call.arguments());
      case BatchExpression.Conditional conditional ->
          formatNode("when", conditional.conditions()) + formatNode(" then", conditional.values());
      case BatchExpression.Transform transform ->
          formatLoop(
              transform.resultKind().name().toLowerCase(Locale.ROOT),
              transform.loop(),
              formatExpression(transform.body()));
      case BatchExpression.ExistsForAll quantifier ->
          formatLoop(
              quantifier.shortCircuitValue() ? "exists" : "forall",
              quantifier.loop(),
              formatExpression(quantifier.predicate()));
      case BatchExpression.Aggregate aggregate ->
          formatLoop("aggregate", aggregate.loop(), formatLambda(aggregate.merge()))
              + formatNode(" finish", aggregate.finish());
      case BatchExpression.Sort sort ->
          formatLoop("sort", sort.loop(), formatLambda(sort.comparator()));
      case BatchExpression.RightOperand operand -> formatNode("right", operand.value());
      case BatchExpression.CaptureError capture -> formatNode("captureError", capture.value());
      // Tests compile against classes that were converted to Java 8, which are no longer sealed.
      default -> throw new AssertionError(expression);
    };
  }

  private static String formatLambda(BatchExpression.SequentialLambda lambda) {
    return formatNode(lambda.getClass().getSimpleName(), lambda.body());
  }

  private static String formatLoop(String name, BatchExpression.Loop loop, String body) {
    String hoistedExpressions =
        loop.hoistedExpressions().isEmpty()
            ? ""
            : formatNode(" hoisted", loop.hoistedExpressions());
    return formatNode(name, loop.collections()) + hoistedExpressions + " {" + body + "}";
  }

  private static String formatNode(String name, BatchExpression child) {
    return formatNode(name, List.of(child));
  }

  private static String formatNode(String name, List<BatchExpression> children) {
    return children.stream()
        .map(ProgramPrinter::formatExpression)
        .collect(Collectors.joining(", ", name + "(", ")"));
  }
}

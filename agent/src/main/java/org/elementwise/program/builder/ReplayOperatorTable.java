package org.elementwise.program.builder;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.elementwise.shims.OverflowMode;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.util.ExpressionUtils;

/**
 * Maps Catalyst expressions to the operators that the Python runtime implements for replay, which
 * runs a whole fold or sort in the Python worker. The table is deliberately small: each operator
 * must match Spark for every input, and a lambda with any other expression is still evaluated
 * correctly, by callback: in the JVM, with round trips to Python for its UDF calls.
 *
 * <p>Comparisons, and casts that leave a value unchanged, require types whose values behave in
 * Python as in Spark, which {@link DataTypeUtils#hasPythonSemantics} tests.
 */
final class ReplayOperatorTable {
  /**
   * The condition that Python must check, because Spark then throws, wraps around or returns null.
   */
  enum RuntimeCheck {
    NONE,
    OVERFLOW,
    DIVISION_BY_ZERO
  }

  /** An operator, with the {@code name} that it has in {@code elementwise_runtime.replay}. */
  record Operator(String name, RuntimeCheck check) {}

  /** The operators that are supported for operands of any type. */
  private static final Map<Class<?>, String> GENERIC_OPERATOR_NAMES =
      Map.ofEntries(
          Map.entry(IsNull.class, "is_null"),
          Map.entry(IsNotNull.class, "is_not_null"),
          Map.entry(And.class, "and"),
          Map.entry(Or.class, "or"),
          Map.entry(Not.class, "not"),
          Map.entry(If.class, "when"),
          Map.entry(CaseWhen.class, "when"),
          Map.entry(Coalesce.class, "coalesce"),
          Map.entry(KnownNotNull.class, "identity"),
          Map.entry(CreateNamedStruct.class, "struct"));

  private static final Map<Class<?>, String> ARITHMETIC_OPERATOR_NAMES =
      Map.of(
          Add.class, "add",
          Subtract.class, "subtract",
          Multiply.class, "multiply",
          UnaryMinus.class, "negate");

  private static final Map<Class<?>, String> COMPARISON_OPERATOR_NAMES =
      Map.of(
          EqualTo.class, "equal",
          LessThan.class, "less",
          LessThanOrEqual.class, "less_or_equal",
          GreaterThan.class, "greater",
          GreaterThanOrEqual.class, "greater_or_equal");

  private ReplayOperatorTable() {}

  /**
   * Returns the operator for the root of {@code expression}, or empty if there is none.
   *
   * @param isInterpreted true if Spark would interpret {@code expression}. Its interpreter
   *     evaluates all operands of {@code concat}, but generated code stops at the first null.
   */
  static Optional<Operator> findOperator(Expression expression, boolean isInterpreted) {
    List<Expression> operands = getOperands(expression);
    if (operands.isEmpty()) {
      return Optional.empty();
    }
    String genericName = GENERIC_OPERATOR_NAMES.get(expression.getClass());
    if (genericName != null) {
      return createUncheckedOperator(genericName);
    }
    DataType operandType = operands.get(0).dataType();
    if (expression instanceof BinaryComparison
        && DataTypeUtils.isScalarWithPythonSemantics(operandType)) {
      return findComparisonOperator(expression, operandType);
    }
    if (expression instanceof Concat && DataTypes.StringType.equals(operandType)) {
      return createUncheckedOperator(isInterpreted ? "concat" : "concat_up_to_null");
    }
    if (expression instanceof Cast) {
      return findCastOperator(expression, operandType);
    }
    return expression instanceof BinaryArithmetic || expression instanceof UnaryMinus
        ? findArithmeticOperator(expression, operandType)
        : Optional.empty();
  }

  /** Returns the children of {@code expression}, without the field names of a struct. */
  static List<Expression> getOperands(Expression expression) {
    List<Expression> children = ExpressionUtils.getChildren(expression);
    return expression instanceof CreateNamedStruct
        ? IntStream.range(0, children.size() / 2)
            .mapToObj(ordinal -> children.get(2 * ordinal + 1))
            .toList()
        : children;
  }

  private static Optional<Operator> findComparisonOperator(
      Expression comparison, DataType operandType) {
    if (comparison instanceof EqualNullSafe) {
      return createUncheckedOperator("null_safe_equal");
    }
    // The "float_" operators follow Spark, where NaN equals itself and exceeds all other values.
    String prefix = DataTypeUtils.isFloatingPoint(operandType) ? "float_" : "";
    return Optional.ofNullable(COMPARISON_OPERATOR_NAMES.get(comparison.getClass()))
        .flatMap(name -> createUncheckedOperator(prefix + name));
  }

  private static Optional<Operator> findArithmeticOperator(
      Expression arithmetic, DataType operandType) {
    boolean isInteger = DataTypeUtils.getIntegerBitWidth(operandType) > 0;
    if (!(isInteger || operandType instanceof DoubleType)
        || OverflowMode.of(arithmetic) == OverflowMode.RETURN_NULL) {
      return Optional.empty();
    }
    if (isInteger ? arithmetic instanceof Remainder : arithmetic instanceof Divide) {
      return Optional.of(
          new Operator(isInteger ? "remainder" : "divide", RuntimeCheck.DIVISION_BY_ZERO));
    }
    return Optional.ofNullable(ARITHMETIC_OPERATOR_NAMES.get(arithmetic.getClass()))
        .map(name -> new Operator(name, isInteger ? RuntimeCheck.OVERFLOW : RuntimeCheck.NONE));
  }

  private static Optional<Operator> findCastOperator(Expression cast, DataType sourceType) {
    DataType targetType = cast.dataType();
    if (DataTypeUtils.hasPythonSemantics(sourceType)
        && DataTypeUtils.hasPythonSemantics(targetType)
        && DataType.equalsStructurally(sourceType, targetType, true)) {
      return createUncheckedOperator("identity");
    }
    if (DataTypeUtils.getIntegerBitWidth(sourceType) == 0) {
      return Optional.empty();
    }
    if (targetType instanceof DoubleType) {
      return createUncheckedOperator("to_double");
    }
    return DataTypeUtils.getIntegerBitWidth(targetType) > 0
            && OverflowMode.of(cast) != OverflowMode.RETURN_NULL
        ? Optional.of(new Operator("identity", RuntimeCheck.OVERFLOW))
        : Optional.empty();
  }

  private static Optional<Operator> createUncheckedOperator(String name) {
    return Optional.of(new Operator(name, RuntimeCheck.NONE));
  }
}

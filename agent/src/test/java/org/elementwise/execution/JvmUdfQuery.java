package org.elementwise.execution;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.TestAnalyzer;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.expressions.LazyOperand;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.BatchExpression;
import org.elementwise.program.BatchExpression.Aggregate;
import org.elementwise.program.BatchExpression.Batched;
import org.elementwise.program.BatchExpression.CatalystEval;
import org.elementwise.program.BatchExpression.CommonSubexpression;
import org.elementwise.program.BatchExpression.Conditional;
import org.elementwise.program.BatchExpression.ExistsForAll;
import org.elementwise.program.BatchExpression.Loop;
import org.elementwise.program.BatchExpression.RightOperand;
import org.elementwise.program.BatchExpression.RowAtATime;
import org.elementwise.program.BatchExpression.SequentialLambda;
import org.elementwise.program.BatchExpression.Sort;
import org.elementwise.program.BatchExpression.Transform;
import org.elementwise.program.BatchExpression.UdfCall;
import org.elementwise.program.BatchProgram;
import org.elementwise.program.builder.ProgramBuilder;
import org.elementwise.rules.ReplacePythonUdfs;
import org.elementwise.shims.UserDefinedExpressionBase;
import org.elementwise.udf.UdfMetrics;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * A projection whose Python UDFs are replaced by a JVM UDF, so that its program runs with no Python
 * worker. The input has an integer column {@code n} and an integer array column {@code v}.
 *
 * <p>The JVM UDF returns a hash of its name and arguments in [0, 100). It throws if an argument is
 * negative.
 */
final class JvmUdfQuery {
  private static final String MAX_RETAINED_BYTES = "spark.elementwise.internal.maxRetainedBytes";

  /** The name and the arguments of each UDF call that the last program made. */
  final List<List<Object>> udfCalls = new ArrayList<>();

  final TaskContext task = TaskContext$.MODULE$.empty();

  private final List<Attribute> inputColumns;
  private final Expression column;
  private final IdentityHashMap<BatchExpression, BatchExpression> rewrittenExpressions =
      new IdentityHashMap<>();

  JvmUdfQuery(String columnSql) {
    String table = "(SELECT cast(null AS int) AS n, cast(null AS array<int>) AS v)";
    LogicalPlan plan =
        ReplacePythonUdfs.replaceInAllOperators(
            TestAnalyzer.analyze("SELECT " + columnSql + " AS result FROM " + table));
    inputColumns = PlanUtils.getOutput(PlanUtils.getChildren(plan).get(0));
    column = ((Alias) PlanUtils.getExpressions(plan).get(0)).child();
  }

  /** Returns the column's values as Spark's interpreter computes them, lazily. */
  Iterator<Object> evaluateWithSpark(List<InternalRow> rows) {
    Map<ExprId, Expression> references = new HashMap<>();
    for (Attribute attribute : inputColumns) {
      references.put(
          attribute.exprId(),
          ExpressionFactory.createBoundReference(references.size(), attribute.dataType()));
    }
    Expression expression =
        ExpressionUtils.createFreshCopy(
            ExpressionUtils.transformUp(
                ExpressionUtils.substituteReferences(column, references),
                node ->
                    node instanceof PythonUdfCall call
                        ? new HashUdf(
                            call.name(), ExpressionUtils.getChildren(call), new ArrayList<>())
                        : node));
    ExpressionUtils.forEachNode(
        expression,
        node -> {
          if (node instanceof Nondeterministic nondeterministic) {
            nondeterministic.initialize(0);
          }
        });
    return rows.stream().map(row -> toExternalValue(expression.eval(row))).iterator();
  }

  /** Returns the column's values as the operator computes them, lazily. */
  Iterator<Object> evaluateWithProgram(List<InternalRow> rows, long maxRetainedBytes) {
    udfCalls.clear();
    RowInputReader input =
        new RowInputReader(
            rows.iterator(), DataTypeUtils.getDataTypes(inputColumns), Long.MAX_VALUE, false);
    Iterator<InternalRow> output =
        new BatchEvalIterator(
            buildProgram(maxRetainedBytes), 0, input, task, UdfMetrics.UNTRACKED, _ -> {});
    return Stream.iterate(output, Iterator::hasNext, UnaryOperator.identity())
        .map(iterator -> toExternalValue(iterator.next().copy().get(0, column.dataType())))
        .iterator();
  }

  private Object toExternalValue(Object value) {
    return CatalystTypeConverters.convertToScala(value, column.dataType());
  }

  private BatchProgram buildProgram(long maxRetainedBytes) {
    SQLConf conf = new SQLConf();
    conf.setConfString(MAX_RETAINED_BYTES, Long.toString(maxRetainedBytes));
    PythonWorkerConf workerConf =
        SQLConf.withExistingConf(conf, PythonWorkerConf::fromActiveSession);
    BatchProgram program =
        ProgramBuilder.build(inputColumns, List.of(), List.of(column), workerConf).program();
    return new BatchProgram(
        program.inputFields(),
        List.of(),
        replaceCalls(program.results()),
        List.of(),
        program.outputColumns(),
        List.of(),
        false,
        workerConf);
  }

  private List<BatchExpression> replaceCalls(List<BatchExpression> expressions) {
    return expressions.stream().map(this::replaceCalls).toList();
  }

  /** Preserves shared instances, since the evaluator identifies an expression by reference. */
  private BatchExpression replaceCalls(BatchExpression expression) {
    if (!rewrittenExpressions.containsKey(expression)) {
      rewrittenExpressions.put(expression, copyWithoutCalls(expression));
    }
    return rewrittenExpressions.get(expression);
  }

  private Loop replaceCalls(Loop loop) {
    return new Loop(
        replaceCalls(loop.collections()),
        loop.hasIndex(),
        replaceCalls(loop.hoistedExpressions()),
        loop.callSites(),
        loop.isInnermost());
  }

  /** Replay needs a Python worker, so a lambda that contains calls is evaluated in lock-step. */
  private SequentialLambda replaceCalls(SequentialLambda lambda) {
    return lambda instanceof RowAtATime ? lambda : new Batched(replaceCalls(lambda.body()));
  }

  private BatchExpression copyWithoutCalls(BatchExpression expression) {
    return switch (expression) {
      case UdfCall call -> createJvmCall(call);
      case CatalystEval eval ->
          new CatalystEval(
              eval.residualExpression(),
              replaceCalls(eval.operands()),
              eval.eagerOperandCount(),
              eval.mustInterpret());
      case Conditional conditional ->
          new Conditional(
              replaceCalls(conditional.conditions()),
              replaceCalls(conditional.values()),
              conditional.type());
      case CommonSubexpression subexpression ->
          new CommonSubexpression(
              subexpression.depth(), replaceCalls(subexpression.value()), subexpression.isPure());
      case RightOperand operand -> new RightOperand(operand.depth(), replaceCalls(operand.value()));
      case Transform transform ->
          new Transform(
              replaceCalls(transform.loop()),
              replaceCalls(transform.body()),
              transform.resultKind(),
              transform.type());
      case ExistsForAll exists ->
          new ExistsForAll(
              replaceCalls(exists.loop()),
              replaceCalls(exists.predicate()),
              exists.shortCircuitValue(),
              exists.followsThreeValuedLogic());
      case Aggregate aggregate ->
          new Aggregate(
              replaceCalls(aggregate.loop()),
              replaceCalls(aggregate.initialValue()),
              replaceCalls(aggregate.merge()),
              replaceCalls(aggregate.finish()));
      case Sort sort ->
          new Sort(
              replaceCalls(sort.loop()),
              replaceCalls(sort.comparator()),
              sort.nullComparisonError(),
              sort.type());
      default -> expression;
    };
  }

  private CatalystEval createJvmCall(UdfCall call) {
    List<BatchExpression> arguments = replaceCalls(call.arguments());
    List<Expression> references =
        IntStream.range(0, arguments.size())
            .mapToObj(
                ordinal -> LazyOperand.createReference(ordinal, arguments.get(ordinal).type()))
            .toList();
    return new CatalystEval(
        new HashUdf(call.callSite().udf().name(), references, udfCalls),
        arguments,
        arguments.size(),
        false);
  }

  private static final class HashUdf extends UserDefinedExpressionBase {
    private static final long serialVersionUID = 1;

    private final String name;
    private final List<List<Object>> udfCalls;

    HashUdf(String name, List<Expression> arguments, List<List<Object>> udfCalls) {
      super(name, arguments);
      this.name = name;
      this.udfCalls = udfCalls;
    }

    @Override
    public Object eval(InternalRow input) {
      List<Object> call = new ArrayList<>(List.of(name));
      ExpressionUtils.getChildren(this)
          .forEach(argument -> call.add(InternalRow.copyValue(argument.eval(input))));
      udfCalls.add(call);
      if (call.stream().anyMatch(value -> value instanceof Integer number && number < 0)) {
        throw new IllegalArgumentException("Negative argument in " + call);
      }
      return Math.floorMod(37 * call.hashCode(), 100);
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public DataType dataType() {
      return DataTypes.IntegerType;
    }

    @Override
    protected Expression copyWithChildren(List<Expression> arguments) {
      return new HashUdf(name, arguments, udfCalls);
    }

    @Override
    protected Expression asUnevaluable() {
      return this;
    }
  }
}

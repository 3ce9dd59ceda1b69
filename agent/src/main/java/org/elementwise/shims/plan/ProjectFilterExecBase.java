package org.elementwise.shims.plan;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import org.elementwise.shims.ReflectiveMember;
import org.elementwise.shims.Scala212Bridges;
import org.elementwise.shims.ScalaConverters;
import org.elementwise.util.PlanUtils;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * The base class of a physical operator, written in Java, that replaces a {@link ProjectExec} over
 * an optional {@link FilterExec}. It takes its output, ordering, partitioning and canonical form
 * from those two operators, so the replacement does not affect the rest of the plan.
 *
 * <p>It also implements the methods that Scala generates for a case class, with the product
 * elements {@code (condition, projectList, child)}. {@link MapPartitionsExecBase} adds execution.
 */
public abstract class ProjectFilterExecBase extends SparkPlan
    implements UnaryExecNode,
        Scala212Bridges.TreeNodeMethods<SparkPlan>,
        Scala212Bridges.SparkPlanMethods {
  private static final long serialVersionUID = 1;

  private final scala.Option<Expression> condition;
  private final scala.collection.immutable.List<Expression> projectList;
  private final SparkPlan child;

  /** Spark's own operators for the same computation. They are never executed. */
  private final ProjectExec equivalentPlan;

  protected ProjectFilterExecBase(
      Optional<Expression> condition, List<? extends Expression> projectList, SparkPlan child) {
    this.condition = ScalaConverters.toOption(condition.orElse(null));
    this.projectList = ScalaConverters.toSeq(projectList);
    this.child = child;
    SparkPlan projectInput =
        condition.isPresent()
            ? ReflectiveMember.FILTER_EXEC.invokeStatic(SparkPlan.class, condition.get(), child)
            : child;
    this.equivalentPlan =
        ReflectiveMember.PROJECT_EXEC.invokeStatic(
            ProjectExec.class, this.projectList, projectInput);
  }

  /** Returns a new operator with these arguments, and with the subclass's other fields. */
  protected abstract ProjectFilterExecBase copyWith(
      Optional<Expression> condition, List<Expression> projectList, SparkPlan child);

  /**
   * Returns false if the operator must report an unknown partitioning and ordering, because it also
   * replaces an operator that does. Spark's later decisions, as for a union, depend on them.
   */
  protected abstract boolean preservesPartitioningAndOrdering();

  protected final Optional<Expression> getCondition() {
    return ScalaConverters.toOptional(condition);
  }

  /**
   * Returns the condition as predicates in evaluation order. Each is to be evaluated only on the
   * rows that satisfied all earlier ones.
   */
  protected final List<Expression> getOrderedPredicates() {
    return condition.isDefined()
        ? FilterPredicateOrder.getOrderedPredicates((FilterExec) equivalentPlan.child())
        : List.of();
  }

  protected final List<Expression> getProjectList() {
    return ScalaConverters.toJavaList(projectList, Expression.class);
  }

  /**
   * Returns the attributes that the projection reads. They are the child's output, except that the
   * condition may have made some of them non-nullable.
   */
  protected final List<Attribute> getFilterOutput() {
    return PlanUtils.getOutput(equivalentPlan.child());
  }

  @Override
  public Seq<Attribute> output() {
    return ScalaConverters.toSeq(PlanUtils.getOutput(equivalentPlan));
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    if (!preservesPartitioningAndOrdering()) {
      return ScalaConverters.toSeq(List.of());
    }
    return ScalaConverters.toSeq(
        ScalaConverters.toJavaList(
            ReflectiveMember.OUTPUT_ORDERING.invoke(equivalentPlan), SortOrder.class));
  }

  @Override
  public Partitioning outputPartitioning() {
    return preservesPartitioningAndOrdering()
        ? equivalentPlan.outputPartitioning()
        : super.outputPartitioning();
  }

  @Override
  public SparkPlan doCanonicalize() {
    return (SparkPlan) equivalentPlan.canonicalized();
  }

  @Override
  public SparkPlan child() {
    return child;
  }

  @Override
  public Seq<SparkPlan> children() {
    return ScalaConverters.toSeq(List.of(child));
  }

  @Override
  public SparkPlan withNewChildInternal(SparkPlan newChild) {
    return copyWith(getCondition(), getProjectList(), newChild);
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> newChildren) {
    return withNewChildInternal(ScalaConverters.toJavaList(newChildren, SparkPlan.class).get(0));
  }

  /** The same method with its Scala 2.12 signature. */
  @Override
  public TreeNode<SparkPlan> withNewChildrenInternal(
      scala.collection.IndexedSeq<SparkPlan> newChildren) {
    return withNewChildInternal(ScalaConverters.toJavaList(newChildren, SparkPlan.class).get(0));
  }

  @Override
  public SparkPlan makeCopy(Object[] productElements) {
    ProjectFilterExecBase copy =
        copyWith(
            ScalaConverters.toOptional((scala.Option<?>) productElements[0])
                .map(Expression.class::cast),
            ScalaConverters.toJavaList(productElements[1], Expression.class),
            (SparkPlan) productElements[2]);
    copy.copyTagsFrom(this);
    return copy;
  }

  @Override
  public SparkPlan clone() {
    return makeCopy(new Object[] {condition, projectList, child.clone()});
  }

  /** Spark's implementation reflects on the constructor of a case class, which this is not. */
  @Override
  public scala.collection.immutable.List<scala.Tuple2<String, org.json4s.JValue>> jsonFields() {
    return ScalaConverters.toSeq(List.of());
  }

  @Override
  public int productArity() {
    return 3;
  }

  @Override
  public Object productElement(int index) {
    return List.of(condition, projectList, child).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof ProjectFilterExecBase that
        && canEqual(that)
        && equivalentPlan.equals(that.equivalentPlan);
  }

  @Override
  public final int hashCode() {
    return equivalentPlan.hashCode();
  }
}

package org.elementwise.shims;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * Spark's overridable methods with the signatures that they have in Scala 2.12 builds of Spark 3.5,
 * where {@code Seq} is {@code scala.collection.Seq} and not {@code immutable.Seq}.
 *
 * <p>The agent is compiled against Scala 2.13. If a subclass of a Spark class also implements the
 * matching interface here, it has both signatures, in most cases through a bridge method that javac
 * generates. It then overrides Spark's method in either build.
 */
public final class Scala212Bridges {
  private Scala212Bridges() {}

  /** Methods of {@link TreeNode}. */
  public interface TreeNodeMethods<T extends TreeNode<T>> {
    scala.collection.Seq<T> children();

    TreeNode<T> withNewChildrenInternal(scala.collection.IndexedSeq<T> newChildren);
  }

  /** A further method of {@link TreeNode}, which only the agent's expressions override. */
  interface HasNodePatterns {
    scala.collection.Seq<scala.Enumeration.Value> nodePatterns();
  }

  /** Methods of {@code SparkStrategy}. */
  public interface StrategyMethods {
    scala.collection.Seq<SparkPlan> apply(LogicalPlan plan);
  }

  /** Methods of {@link SparkPlan}. */
  public interface SparkPlanMethods {
    scala.collection.Seq<Attribute> output();

    scala.collection.Seq<SortOrder> outputOrdering();
  }
}

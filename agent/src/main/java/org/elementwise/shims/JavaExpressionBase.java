package org.elementwise.shims;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * The base class of Catalyst expressions that are written in Java. It implements the copying,
 * equality and {@code Product} methods that Scala generates for a case class. A subclass implements
 * {@code eval}, {@code dataType} and {@link #copyWithChildren}; Spark's generated code calls {@code
 * eval}.
 *
 * <p>Each instance has the tree pattern {@code SCALA_UDF}. Spark's rules therefore visit the
 * expression wherever they look for a JVM UDF, and the agent's own rules can skip subtrees without
 * that pattern.
 */
public abstract class JavaExpressionBase extends Expression
    implements CodegenFallback,
        Serializable,
        Scala212Bridges.TreeNodeMethods<Expression>,
        Scala212Bridges.HasNodePatterns {
  private static final long serialVersionUID = 1;

  private final Object equalityKey;
  private final scala.collection.immutable.List<Expression> children;

  /**
   * Two expressions of one class are equal if their {@code equalityKey} and {@code children} are.
   *
   * @param equalityKey the subclass's other fields, or a constant if it has none. It must be
   *     serializable.
   */
  protected JavaExpressionBase(Object equalityKey, List<? extends Expression> children) {
    this.equalityKey = equalityKey;
    this.children = ScalaConverters.toSeq(children);
  }

  /** Returns an expression like this one, with {@code children} in place of its own. */
  protected abstract Expression copyWithChildren(List<Expression> children);

  @Override
  public Seq<Expression> children() {
    return children;
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> newChildren) {
    return copyWithChildren(ScalaConverters.toJavaList(newChildren, Expression.class));
  }

  /** The same method with its Scala 2.12 signature. */
  @Override
  public TreeNode<Expression> withNewChildrenInternal(
      scala.collection.IndexedSeq<Expression> newChildren) {
    return copyWithChildren(ScalaConverters.toJavaList(newChildren, Expression.class));
  }

  /** The only product element is the list of children. */
  @Override
  public Expression makeCopy(Object[] productElements) {
    return copyWithChildren(ScalaConverters.toJavaList(productElements[0], Expression.class));
  }

  @Override
  public Seq<scala.Enumeration.Value> nodePatterns() {
    return ScalaConverters.toSeq(List.of(TreePattern.SCALA_UDF()));
  }

  @Override
  public boolean nullable() {
    return true;
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode result) {
    return CodegenFallback.super.doGenCode(context, result);
  }

  /** Spark's implementation reflects on the constructor of a case class, which this is not. */
  @Override
  public scala.collection.immutable.List<scala.Tuple2<String, org.json4s.JValue>> jsonFields() {
    return ScalaConverters.toSeq(List.of());
  }

  @Override
  public int productArity() {
    return 1;
  }

  @Override
  public Object productElement(int index) {
    return children;
  }

  @Override
  public boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof JavaExpressionBase that
        && canEqual(that)
        && equalityKey.equals(that.equalityKey)
        && children.equals(that.children);
  }

  @Override
  public final int hashCode() {
    return 31 * equalityKey.hashCode() + children.hashCode();
  }
}

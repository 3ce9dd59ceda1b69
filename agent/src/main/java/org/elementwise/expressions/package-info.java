/**
 * The agent's Catalyst expressions. {@link org.elementwise.expressions.PythonUdfCall} replaces a
 * Python UDF in a plan; the others control when an expression is evaluated and when its error is
 * thrown. Spark can evaluate all except {@code LazyOperand} without the agent's operator, {@code
 * ElementwiseExec}.
 */
package org.elementwise.expressions;

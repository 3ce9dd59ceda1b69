/**
 * An agent that makes Python UDFs work inside the lambdas of Spark's higher-order functions.
 *
 * <p>{@link org.elementwise.ElementwiseExtensions} is the entry point for {@code
 * spark.sql.extensions}. The subpackages are internal.
 */
package org.elementwise;

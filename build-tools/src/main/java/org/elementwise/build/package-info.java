/**
 * The build step that rewrites the agent's Java 25 class files to run on Java 8, the oldest version
 * that Spark 3.5 supports. {@link org.elementwise.build.Java8Desugarer} is the entry point. Nothing
 * in this package is part of the agent's jar.
 */
package org.elementwise.build;

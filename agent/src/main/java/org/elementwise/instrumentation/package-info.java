/**
 * Connects the agent's rules to Spark, in one of three installation modes: {@code -javaagent}
 * ({@link org.elementwise.instrumentation.Agent}), attaching to a running driver ({@link
 * org.elementwise.instrumentation.DynamicAttacher}), or a session extension ({@link
 * org.elementwise.instrumentation.ExtensionInstaller}).
 *
 * <p>The first two weave calls into Spark's methods; the third uses Spark's extension points. Each
 * first checks that the Spark build is compatible, and otherwise leaves Spark's behavior unchanged.
 */
package org.elementwise.instrumentation;

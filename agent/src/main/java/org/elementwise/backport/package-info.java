/**
 * Java 8 implementations of the newer JDK methods that the agent uses. No source file calls them:
 * {@code Java8Desugarer}, in the build-tools module, redirects the calls in the compiled classes.
 *
 * <p>The backport of a method of {@code Foo} is a public static method of {@code FooBackport} with
 * the same name and erased signature. For an instance method, the receiver is the first parameter.
 * Unlike the JDK's, the collection factories here accept nulls and duplicates.
 */
package org.elementwise.backport;

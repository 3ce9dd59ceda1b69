/**
 * Static helpers that inspect, rewrite and create Catalyst's expressions, plans and data types with
 * Java collections. They work on every supported Spark version, so prefer them to calling a Spark
 * constructor or a method that takes or returns a Scala {@code Seq}.
 */
package org.elementwise.util;

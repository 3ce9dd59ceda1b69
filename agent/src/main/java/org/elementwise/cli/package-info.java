/**
 * The {@code elementwise-agent} command: {@code check} tests whether a Spark installation is
 * compatible, and {@code install} and {@code uninstall} edit its spark-defaults.conf.
 *
 * <p>The command runs without Spark on its class path, so this package references no Spark class.
 */
package org.elementwise.cli;

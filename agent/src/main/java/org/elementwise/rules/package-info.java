/**
 * The rewrites of Spark's query plans. During analysis, {@code ReplacePythonUdfs} turns Python UDFs
 * in lambdas into {@code PythonUdfCall} expressions ("calls"), which Spark treats as JVM UDFs.
 * During optimization, {@code RewritePartitionFilters} keeps calls off the driver. Around physical
 * planning, {@code PlannerRules} moves calls into projections and filters, and replaces those with
 * {@code ElementwiseExec}, which evaluates calls in batches. On request, {@code
 * ReplaceEvalPythonExec} gives that operator the UDFs outside lambdas too.
 */
package org.elementwise.rules;

package org.elementwise.python;

import org.elementwise.python.protocol.Response;

/**
 * The worker's translation of a UDF's bytecode to the IR of {@code UdfCompiler}, which generates
 * JVM bytecode from it.
 *
 * @param hasOtherThreads whether the worker has threads that may run between requests
 * @param unsupportedReason why the function could not be translated; empty if it was
 * @param hasMissingModule whether that reason is an import of a module that is not loaded yet
 * @param itemCount the number of collection items in the values that the function captures, such as
 *     globals and closure variables. Long strings count as several items. If that exceeded the
 *     requested limit, this is only a lower bound.
 * @param readsSharedState whether the function reads a module or a broadcast, which any code in the
 *     worker could modify
 * @param hasMutableData whether the constants contain a list, a dict or a set
 * @param dependsOnlyOnPickle whether any worker with this interpreter would return the same
 *     translation
 * @param marshalledIr the IR in {@code marshal} format; empty if the function was not translated
 * @param marshalledConstants the constants that the IR refers to by index
 */
public record TranslationResponse(
    boolean hasOtherThreads,
    String unsupportedReason,
    boolean hasMissingModule,
    int itemCount,
    boolean readsSharedState,
    boolean hasMutableData,
    boolean dependsOnlyOnPickle,
    byte[] marshalledIr,
    byte[] marshalledConstants) {

  static TranslationResponse from(Response response) {
    return new TranslationResponse(
        response.readBoolean(),
        response.readString(),
        response.readBoolean(),
        response.readInt(),
        response.readBoolean(),
        response.readBoolean(),
        response.readBoolean(),
        response.readBytes(),
        response.readBytes());
  }
}

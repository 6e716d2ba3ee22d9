package com.acme.sample;

public interface ICartService {
  /** A write that takes `millis`. The provider prints `added ID` as it begins, and answers with its own name. */
  String add(String id, int millis);
}

package com.acme.sample;

import org.apache.dubbo.common.stream.StreamObserver;

/** A stream without a request, which Dubbo 3.2 refuses to export. */
public interface ClockService {
  void chimes(StreamObserver<String> observer);
}

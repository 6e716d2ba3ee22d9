import { type CallCredentials, ChannelCredentials, type ChannelOptions, type experimental } from '@grpc/grpc-js';

/**
 * A client that is closed while its server is down tries once more when its backoff ends, and nothing ever closes the
 * connection that it gets. The library asks credentials before it connects, so these refuse once it has let them go.
 */
export class FinalCredentials extends ChannelCredentials {
  constructor(private readonly inner: ChannelCredentials) {
    super();
  }

  _isSecure(): boolean {
    return this.inner._isSecure();
  }

  _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  _createSecureConnector(
    target: experimental.GrpcUri,
    options: ChannelOptions,
    callCredentials?: CallCredentials,
  ): experimental.SecureConnector {
    const connector = this.inner._createSecureConnector(target, options, callCredentials);
    let isDestroyed = false;
    return {
      connect: (socket) => connector.connect(socket),
      getCallCredentials: () => connector.getCallCredentials(),
      waitForReady: () => (isDestroyed ? Promise.reject(new Error('closed')) : connector.waitForReady()),
      destroy() {
        isDestroyed = true;
        connector.destroy();
      },
    };
  }
}

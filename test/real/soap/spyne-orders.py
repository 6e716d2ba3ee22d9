"""A document/literal service whose requests are validated by libxml2. Usage: spyne-orders.py PORT"""
import sys
from wsgiref.simple_server import make_server

from spyne import (Application, Array, Boolean, ByteArray, ComplexModel, DateTime, Decimal, Fault, Integer, Long,
                   ServiceBase, Unicode, XmlAttribute, rpc)
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication


class Model(ComplexModel):
    __namespace__ = 'urn:orders:types'


class Tenant(Model):
    name = Unicode


class Line(Model):
    _type_info = [('sku', Unicode(pattern='[A-Z][0-9]+', min_occurs=1, nillable=False)), ('qty', Integer(ge=1)),
                  ('price', Decimal), ('gift', XmlAttribute(Boolean))]


class Payment(Model):
    holder = Unicode


class Card(Payment):
    number = Unicode


class Order(Model):
    _type_info = [('id', Long), ('note', Unicode), ('due', DateTime), ('speed', Unicode(values=['slow', 'fast'])),
                  ('lines', Array(Line)), ('payment', Payment), ('scan', ByteArray)]


class Orders(ServiceBase):
    __in_header__ = Tenant

    @rpc(Order, _returns=Order)
    def echoOrder(ctx, order):
        """Gives an order back."""
        return order

    @rpc(_returns=Unicode)
    def whoAmI(ctx):
        return ctx.in_header.name

    @rpc(Long)
    def cancelOrder(ctx, id):
        raise Fault('Client.NoSuchOrder', 'There is no order %d' % id)


application = Application([Orders], 'urn:orders', in_protocol=Soap11(validator='lxml', polymorphic=True),
                          out_protocol=Soap11(polymorphic=True))
server = make_server('127.0.0.1', int(sys.argv[1]), WsgiApplication(application))
print('ready', flush=True)
server.serve_forever()

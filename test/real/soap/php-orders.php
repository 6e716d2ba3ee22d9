<?php
// Serves php-orders.wsdl, which is rpc/encoded, at ?wsdl and answers its calls. Usage: php -S HOST:PORT php-orders.php

class Orders
{
    public function signIn($user, $password)
    {
        if ($password !== 'open sesame') {
            throw new SoapFault('Client', 'Wrong password');
        }
        session_start();
        $_SESSION['ticket'] = bin2hex(random_bytes(8));
        return $_SESSION['ticket'];
    }

    public function echoLines($ticket, $lines)
    {
        session_start();
        if ($ticket !== ($_SESSION['ticket'] ?? null)) {
            throw new SoapFault('Client', 'Sign in first');
        }
        return $lines;
    }

    public function describe($value)
    {
        return ['type' => gettype($value), 'sizes' => [1, 2]];
    }
}

$wsdl = __DIR__ . '/php-orders.wsdl';
if ($_SERVER['REQUEST_METHOD'] === 'GET') {
    header('Content-Type: text/xml');
    echo str_replace('127.0.0.1', $_SERVER['HTTP_HOST'], file_get_contents($wsdl));
} else {
    $server = new SoapServer($wsdl, ['cache_wsdl' => WSDL_CACHE_NONE]);
    $server->setClass(Orders::class);
    $server->handle();
}
